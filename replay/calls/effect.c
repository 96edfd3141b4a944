#include "replay/calls/effect.h"

#include "common/memory.h"
#include "common/utf8.h"

#include <sodium.h>

static const char *const kind_names[] = {
    [EFFECT_SYSCALL] = "syscall", [EFFECT_READ] = "read",       [EFFECT_WRITE] = "write",
    [EFFECT_RENAME] = "rename",   [EFFECT_DELETE] = "delete",   [EFFECT_PROBE] = "probe",
    [EFFECT_EXEC] = "exec",       [EFFECT_CONNECT] = "connect", [EFFECT_RESOLVE] = "resolve",
};

static const char *const zone_names[] = {
    [ZONE_OTHER] = "",        [ZONE_SYSTEM] = "system",   [ZONE_RUNTIME] = "runtime",
    [ZONE_HIDDEN] = "hidden", [ZONE_OUTSIDE] = "outside",
};

/* The first name stands for any that is not there. */
static unsigned find_name(const struct json *name, const char *const *names, unsigned count)
{
    while (--count > 0 && !json_text_is(name, names[count]))
        continue;
    return count;
}

/* The three functions below append one part of a record, and return its size. */

static size_t append_bytes(struct buffer *out, const struct json *fields, const char *name)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span bytes;
    if (!json_member_bytes(fields, name, &scratch, &bytes))
        return 0;
    buffer_append(out, bytes);
    return bytes.size;
}

static size_t append_result(struct buffer *out, const struct json *fields)
{
    size_t start = out->size;
    const struct json *result = json_member(fields, "result");
    if (json_is(result, JSON_NUMBER) || json_is(result, JSON_STRING))
        json_put_value(&(struct json_writer){ .out = out }, NULL, result);
    return out->size - start;
}

static size_t append_argv(struct buffer *out, const struct json *fields)
{
    const struct json *plain = json_member(fields, "argv");
    const struct json *words = plain ? plain : json_member(fields, "argvBase64");
    if (!json_is(words, JSON_ARRAY))
        return 0;

    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer decoded = { 0 };
    struct json_writer writer = { .out = out };
    size_t start = out->size;
    json_open_array(&writer, NULL);
    JSON_EACH (item, words) {
        struct span word = json_text(item, &scratch);
        decoded.size = 0;
        if (!plain
            && sodium_base642bin((unsigned char *)buffer_reserve(&decoded, word.size), word.size,
                                 word.data, word.size, NULL, &decoded.size, NULL,
                                 sodium_base64_VARIANT_ORIGINAL)
                == 0)
            word = buffer_span(&decoded);
        json_put_text(&writer, NULL, word);
    }
    json_close_array(&writer);
    return out->size - start;
}

static struct span take(struct span *rest, size_t size)
{
    struct span part = span_head(*rest, size);
    *rest = span_skip(*rest, size);
    return part;
}

struct effect *effect_read(const struct trace_record *record)
{
    bool is_net = json_text_is(record->type, "net");
    if (!is_net && !json_text_is(record->type, "syscall"))
        return NULL;
    const struct json *fields = record->fields;
    enum effect_kind kind = find_name(json_member(fields, "kind"), kind_names, COUNT(kind_names));
    if (is_net && kind != EFFECT_RESOLVE && kind != EFFECT_CONNECT)
        return NULL;

    AUTO(buffer_free) struct buffer parts = { 0 };
    size_t target = append_bytes(&parts, fields, "target");
    size_t source = append_bytes(&parts, fields, "source");
    size_t argv = append_argv(&parts, fields);
    size_t result = append_result(&parts, fields);

    struct effect *effect = memory_new(1, sizeof(*effect) + parts.size);
    effect->size = sizeof(*effect) + parts.size;
    effect->kind = kind;
    effect->zone = find_name(json_member(fields, "zone"), zone_names, COUNT(zone_names));
    effect->allowed = json_is_true(json_member(fields, "allowed"));
    struct span rest = { memcpy(effect->bytes, buffer_span(&parts).data, parts.size), parts.size };
    effect->target = take(&rest, target);
    effect->source = take(&rest, source);
    effect->argv = take(&rest, argv);
    effect->result = take(&rest, result);
    return effect;
}

const char *effect_kind_name(enum effect_kind kind)
{
    return kind_names[kind];
}

/* The text is always there for a filter to read; the sibling keeps bytes that it cannot hold. */
static void put_path(struct json_writer *writer, const char *key, struct span path)
{
    if (!utf8_is_valid(path))
        json_put_text(writer, key, path);
    json_put_bytes(writer, key, path);
}

static void put_effect(struct json_writer *writer, const struct effect *effect)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "kind", kind_names[effect->kind]);
    put_path(writer, "target", effect->target);
    if (effect->source.size > 0)
        put_path(writer, "source", effect->source);
    if (effect->argv.size > 0)
        json_put_source(writer, "argv", effect->argv);
    json_put_boolean(writer, "allowed", effect->allowed);
    if (effect->result.size > 0)
        json_put_source(writer, "result", effect->result);
    if (effect->shared)
        json_put_boolean(writer, "shared", true);
    json_close_object(writer);
}

void effects_put(struct json_writer *writer, const char *key, const struct effects *effects)
{
    json_open_array(writer, key);
    for (size_t i = 0; i < effects->count; i++)
        put_effect(writer, effects->items[i]);
    json_close_array(writer);
}

bool effects_are_traced(const struct json *header)
{
    static const char *const needed[] = { "opens", "execs", "tree-changes", "connects" };

    const struct json *evidence = json_member(header, "evidence");
    for (size_t i = 0; i < COUNT(needed); i++) {
        bool named = false;
        JSON_EACH (source, json_is(evidence, JSON_ARRAY) ? evidence : NULL)
            named = named || json_text_is(source, needed[i]);
        if (!named)
            return false;
    }
    return true;
}
