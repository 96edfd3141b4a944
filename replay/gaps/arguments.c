#include "replay/gaps/arguments.h"

#include "common/json/members.h"
#include "common/memory.h"
#include "replay/sample/specimen.h"

#include <strings.h>

#define RECOLLECTIONS_MAX ((size_t)2000)
#define TEXT_SIZE_MAX ((size_t)200)
#define ARGUMENTS_TRIED ((size_t)16)

struct supplier {
    const struct recollections *seen;
    bool creates;
};

/* A guess takes long, and a plan gives the same argument again and again. */
static enum role role_of(struct recollections *seen, const char *tool, const char *name)
{
    AUTO_FREE char *key = string_format("%zu %s%s", strlen(tool), tool, name);
    size_t *known = numbering_place(&seen->roles, span_of(key));
    struct role_clues clues = { .name = span_of(name),
                                .format = span_of(""),
                                .description = span_of(""),
                                .tool = span_of(tool) };
    if (*known == 0)
        *known = 1 + role_guess(&clues).role;
    return (enum role)(*known - 1);
}

void recollections_add(struct recollections *seen, const char *tool, const struct json *name,
                       const struct json *value)
{
    bool is_object = json_is(value, JSON_OBJECT);
    JSON_EACH (item, value)
        recollections_add(seen, tool, is_object ? item : name,
                          is_object ? json_value_of(item) : item);
    if (!name || !json_is(value, JSON_STRING) || value->size > TEXT_SIZE_MAX
        || seen->count == RECOLLECTIONS_MAX)
        return;
    struct recollection *added = ARRAY_PUSH(seen->items, seen->count);
    *added = (struct recollection){ json_copy_text(name), json_copy_text(value), ROLE_TEXT };
    added->role = role_of(seen, tool, added->name);
}

void recollections_cut(struct recollections *seen, size_t count)
{
    for (; seen->count > count; seen->count--) {
        free(seen->items[seen->count - 1].name);
        free(seen->items[seen->count - 1].text);
    }
}

void recollections_free(struct recollections *seen)
{
    recollections_cut(seen, 0);
    free(seen->items);
    numbering_free(&seen->roles);
}

static bool ends_like(struct span text, struct span end)
{
    return end.size > 0 && text.size >= end.size
        && strncasecmp(text.data + text.size - end.size, end.data, end.size) == 0;
}

/* 2 for the same name, singular or plural; 1 for such as entityName and name; otherwise 0. */
static int kinship(struct span a, struct span b)
{
    a.size -= span_ends_with(a, "s");
    b.size -= span_ends_with(b, "s");
    return ends_like(a, b) + ends_like(b, a);
}

static bool is_path(enum role role)
{
    return role == ROLE_FILE || role == ROLE_FOLDER;
}

static int fitness(const struct supplier *supplier, const struct specimen_slot *slot,
                   const struct recollection *seen)
{
    struct span name = span_of(seen->name);
    if (is_path(slot->role) || is_path(seen->role))
        return slot->role == seen->role;
    if (slot->role == ROLE_QUERY && seen->role == ROLE_TEXT)
        return 1 + (span_is(name, "name") || span_is(name, "key") || span_is(name, "title"));
    if (span_starts_with(slot->name, "old") && span_is(name, "content"))
        return 1;

    /* What a tool creates needs a name of its own, but may refer to others. */
    int kin = kinship(slot->name, name);
    if (span_is(slot->name, "from") || span_is(slot->name, "to"))
        return span_is(name, "name") && !supplier->creates ? 1 : kin;
    return supplier->creates && kin == 2 ? 0 : kin;
}

static bool supply(void *context, const struct specimen_slot *slot, struct buffer *text)
{
    const struct supplier *supplier = context;
    const struct recollection *best = NULL;
    int best_fitness = 1;
    for (size_t i = 0; i < supplier->seen->count && !slot->created && slot->ordinal == 0; i++) {
        int fit = fitness(supplier, slot, &supplier->seen->items[i]);
        if (fit >= best_fitness) {
            best = &supplier->seen->items[i];
            best_fitness = fit;
        }
    }
    if (best)
        buffer_append_string(text, best->text);
    return best;
}

bool arguments_make(const struct tool_survey *tool, const struct recollections *seen,
                    struct buffer *out)
{
    struct error ignored;
    struct supplier supplier = { seen, tool->nature == NATURE_CREATES };
    struct specimen_options options = { .tool = span_of(tool->listed->name),
                                        .supply = supply,
                                        .context = &supplier };
    return specimen_arguments(tool_schema(tool), &options, out, &ignored);
}

/* An empty `value` leaves the argument out. */
static char *put_spoiled(const struct json *valid, const struct json *name, struct span value,
                         struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct json_writer writer = { .out = out };
    json_open_object(&writer, NULL);
    if (value.size > 0) {
        json_put_key(&writer, json_text(name, &scratch));
        json_put_source(&writer, NULL, value);
    }
    JSON_EACH (key, valid) {
        if (json_same(key, name))
            continue;
        json_put_member(&writer, key);
    }
    json_close_object(&writer);
    return json_copy_text(name);
}

char *arguments_spoil(const struct tool_survey *tool, const struct recollections *seen,
                      struct buffer *out)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer wrong = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct error ignored;
    const struct json *schema = tool_schema(tool);
    const struct json *required = json_member(schema, "required");
    const struct json *valid =
        arguments_make(tool, seen, &text) ? json_parse(&reader, buffer_span(&text)) : NULL;
    const struct json *sources[] = { valid, required, json_member(schema, "properties") };
    for (size_t i = 0; i < COUNT(sources); i++) {
        size_t tried = 0;
        JSON_EACH (name, sources[i])
            if (tried++ < ARGUMENTS_TRIED && json_is(name, JSON_STRING)
                && specimen_wrong_type(schema, json_text(name, &scratch), &wrong, &ignored))
                return put_spoiled(valid, name, buffer_span(&wrong), out);
    }
    const struct json *name = json_is(required, JSON_ARRAY) ? json_first(required) : NULL;
    return json_is(name, JSON_STRING) ? put_spoiled(valid, name, span_of(""), out) : NULL;
}

const struct datum *arguments_find_capture(const struct survey *survey,
                                           const struct tool_survey *tool, const struct json *name,
                                           const struct subject *favoured)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer key = { 0 };
    struct span wanted = json_text(name, &scratch);
    const struct datum *best = NULL;
    if (span_is(wanted, "id") ? tool->nature == NATURE_CREATES
                              : !span_ends_with(wanted, "Id") && !span_ends_with(wanted, "_id"))
        return NULL;
    for (size_t i = 0; i < survey->data.count; i++) {
        const struct datum *datum = &survey->data.items[i];
        if (datum->call->trace == tool->listed->trace
            && datum->value->type == json_value_of(name)->type
            && kinship(wanted, json_text(datum->key, &key)) > 0
            && role_mentions(json_text(datum->key, &key), "id,uuid,guid")
            && !(best && best->call == favoured))
            best = datum;
    }
    return best;
}
