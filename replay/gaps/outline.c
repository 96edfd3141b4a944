#include "replay/gaps/outline.h"

#include "common/memory.h"
#include "common/utf8.h"
#include "replay/gaps/draft.h"

#define PATTERN_SIZE_MAX ((size_t)240)
#define WORD_START_SIZE ((size_t)40)

/* Past this, a schema gives no more properties. */
#define SCHEMA_SIZE_MAX (8 * KIB)

struct instance {
    const struct json *value;
    const struct variation *variation;
};

/* The values that one schema must fit. */
struct pool {
    struct instance *items;
    size_t count;
};

static void pool_free(struct pool *pool)
{
    free(pool->items);
}

static void pool_add(struct pool *pool, const struct json *value, const struct variation *variation)
{
    *ARRAY_PUSH(pool->items, pool->count) = (struct instance){ value, variation };
}

static void pool_add_elements(struct pool *pool, struct instance list)
{
    size_t index = 0;
    JSON_EACH (element, json_is(list.value, JSON_ARRAY) ? list.value : NULL)
        pool_add(pool, element, variation_part(list.variation, NULL, index++));
}

static bool pool_reaches(const struct pool *pool, enum looseness looseness)
{
    for (size_t i = 0; i < pool->count; i++)
        if (variation_reaches(pool->items[i].variation, looseness))
            return true;
    return false;
}

static bool pool_is_telling(const struct pool *pool)
{
    return pool->count > 0 && !pool_reaches(pool, VARIES_WHOLLY);
}

static void put_types(struct json_writer *writer, const struct pool *pool)
{
    static const char *const names[] = {
        [JSON_NULL] = "null",     [JSON_BOOLEAN] = "boolean", [JSON_NUMBER] = "number",
        [JSON_STRING] = "string", [JSON_ARRAY] = "array",     [JSON_OBJECT] = "object",
    };
    unsigned types = 0;
    for (size_t i = 0; i < pool->count; i++)
        types |= 1U << pool->items[i].value->type;
    bool several = types & (types - 1);
    if (several)
        json_open_array(writer, "type");
    for (size_t type = JSON_NULL; type < COUNT(names); type++)
        if (types & 1U << type)
            json_put_string(writer, several ? NULL : "type", names[type]);
    if (several)
        json_close_array(writer);
}

/* The first keys that the objects have and that do not come and go. */
static void gather_keys(const struct pool *pool, struct pool *keys)
{
    for (size_t i = 0; i < pool->count; i++) {
        const struct instance *object = &pool->items[i];
        size_t seen = 0;
        JSON_EACH (key, json_is(object->value, JSON_OBJECT) ? object->value : NULL) {
            if (keys->count == DRAFT_MEMBERS_MAX || seen++ == DRAFT_MEMBERS_MAX)
                break;
            size_t known = 0;
            while (known < keys->count && !json_same(keys->items[known].value, key))
                known++;
            if (known == keys->count && !outline_has_local_path(key)
                && !variation_reaches(variation_part(object->variation, key, 0), VARIES_WHOLLY))
                pool_add(keys, key, NULL);
        }
    }
}

/* False where some object lacks the member. */
static bool gather_members(const struct pool *pool, const struct json *key, struct pool *members)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(key, &scratch);
    bool everywhere = true;
    for (size_t i = 0; i < pool->count; i++) {
        const struct json *member = json_member_named(pool->items[i].value, name);
        if (member)
            pool_add(members, member, variation_part(pool->items[i].variation, key, 0));
        everywhere &= member || !json_is(pool->items[i].value, JSON_OBJECT);
    }
    return everywhere;
}

static void put_schema(struct json_writer *writer, const char *name, const struct pool *pool,
                       size_t depth);

static void put_properties(struct json_writer *writer, const struct pool *pool, size_t depth)
{
    AUTO(pool_free) struct pool keys = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer names = { 0 };
    struct json_writer required = { .out = &names };
    gather_keys(pool, &keys);
    if (keys.count == 0)
        return;
    json_open_array(&required, NULL);
    json_open_object(writer, "properties");
    for (size_t i = 0; i < keys.count && writer->out->size < SCHEMA_SIZE_MAX; i++) {
        AUTO(pool_free) struct pool members = { 0 };
        const struct json *key = keys.items[i].value;
        bool everywhere = gather_members(pool, key, &members);
        if (!pool_is_telling(&members) || key->size > PATTERN_SIZE_MAX)
            continue;
        if (everywhere)
            json_put_value(&required, NULL, key);
        json_put_key(writer, json_text(key, &scratch));
        put_schema(writer, NULL, &members, depth + 1);
    }
    json_close_object(writer);
    json_close_array(&required);
    if (!span_is(buffer_span(&names), "[]"))
        json_put_source(writer, "required", buffer_span(&names));
}

static void put_schema(struct json_writer *writer, const char *name, const struct pool *pool,
                       size_t depth)
{
    json_open_object(writer, name);
    put_types(writer, pool);
    if (depth < DRAFT_DEPTH_MAX && !pool_reaches(pool, VARIES_VALUE)) {
        AUTO(pool_free) struct pool elements = { 0 };
        put_properties(writer, pool, depth);
        for (size_t i = 0; i < pool->count; i++)
            pool_add_elements(&elements, pool->items[i]);
        if (pool_is_telling(&elements))
            put_schema(writer, "items", &elements, depth + 1);
    }
    json_close_object(writer);
}

void outline_value(const struct json *value, const struct variation *variation, struct buffer *out)
{
    struct pool pool = { &(struct instance){ value, variation }, 1 };
    put_schema(&(struct json_writer){ .out = out }, NULL, &pool, 0);
}

bool outline_elements(const struct json *list, const struct variation *variation,
                      struct buffer *out)
{
    AUTO(pool_free) struct pool pool = { 0 };
    pool_add_elements(&pool, (struct instance){ list, variation });
    if (!pool_is_telling(&pool))
        return false;
    put_schema(&(struct json_writer){ .out = out }, NULL, &pool, 0);
    return true;
}

static bool is_local_path(struct span word)
{
    static const char *const roots[] = {
        "/home/", "/Users/",     "/root/",       "/tmp/",   "/var/",   "/run/",
        "/opt/",  "/srv/",       "/mnt/",        "/media/", "/build/", "/builds/",
        "/work/", "/workspace/", "/workspaces/", "/__w/",
    };
    const char *slash = word.size > 0 ? memchr(word.data, '/', word.size) : NULL;
    if (!slash || (slash > word.data && !strchr(":=`", slash[-1])))
        return false;
    struct span path = span_skip(word, (size_t)(slash - word.data));
    path = span_skip(path, span_starts_with(path, "///") ? 2 : 0);
    for (size_t i = 0; i < COUNT(roots); i++)
        if (span_starts_with(path, roots[i]))
            return true;
    return false;
}

bool outline_has_local_path(const struct json *value)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    for (size_t i = 0; i < value->extent; i++)
        for (struct span text = json_text(&value[i], &scratch); text.size > 0;)
            if (is_local_path(words_next(&text)))
                return true;
    return false;
}

static void append_literal(struct buffer *pattern, struct span word)
{
    for (size_t i = 0; i < word.size; i++) {
        unsigned char byte = (unsigned char)word.data[i];
        if (byte == '\n')
            buffer_append_string(pattern, "\\n");
        else if (byte < ' ')
            buffer_format(pattern, "\\x%02x", byte);
        else
            buffer_format(pattern, "%s%c", strchr("\\^$.|?*+()[]{}", byte) ? "\\" : "", byte);
    }
}

/* Words that vary, and the spaces between them, become one wildcard. */
static void append_wildcard(struct buffer *pattern, bool spans_lines)
{
    const char *wildcard = spans_lines ? "[\\s\\S]*" : ".*";
    if (span_ends_with(buffer_span(pattern), ".* "))
        pattern->size--;
    if (!span_ends_with(buffer_span(pattern), wildcard))
        buffer_append_string(pattern, wildcard);
}

/* What stands for a word that is too long to spell out. It ends with a whole character. */
static struct span start_of(struct span word)
{
    size_t size = size_min(word.size, WORD_START_SIZE);
    while (size > 0 && size < word.size && utf8_is_continuation(word.data[size]))
        size--;
    return span_head(word, size);
}

bool outline_text(struct span text, const struct variation *variation, struct buffer *out)
{
    static const struct wording steady = { 0 };

    const struct wording *wording = variation ? &variation->wording : &steady;
    if (variation && !wording_has_substance(wording, text))
        return false;
    AUTO(buffer_free) struct buffer pattern = { 0 };
    buffer_append_byte(&pattern, '^');
    size_t count = words_count(text), index = 0;
    for (; index < count && pattern.size < PATTERN_SIZE_MAX; index++) {
        struct span word = words_next(&text);
        bool in_gap = wording->open && index >= wording->head;
        if (wording->open && index == wording->head)
            append_wildcard(&pattern, true);
        if (wording_is_loose(wording, index, count)) {
            append_wildcard(&pattern, in_gap || span_has(word, '\n'));
        } else if (is_local_path(word)) {
            const char *slash = memchr(word.data, '/', word.size);
            append_literal(&pattern, start_of(span_head(word, (size_t)(slash - word.data) + 1)));
            append_wildcard(&pattern, false);
        } else if (word.size > PATTERN_SIZE_MAX) {
            append_literal(&pattern, start_of(word));
            append_wildcard(&pattern, in_gap || span_has(word, '\n'));
        } else {
            append_literal(&pattern, word);
        }
    }
    if (index == count && !(wording->open && wording->head >= count))
        buffer_append_byte(&pattern, '$');
    json_put_text(&(struct json_writer){ .out = out }, NULL, buffer_span(&pattern));
    return true;
}
