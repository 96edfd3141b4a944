#include "replay/calls/effect.h"

#include "common/json/number.h"
#include "common/json/peek.h"
#include "common/memory.h"
#include "common/utf8.h"

#include <sodium.h>

static const char *const kind_names[] = {
    [EFFECT_SYSCALL] = "syscall", [EFFECT_READ] = "read",       [EFFECT_WRITE] = "write",
    [EFFECT_RENAME] = "rename",   [EFFECT_DELETE] = "delete",   [EFFECT_PROBE] = "probe",
    [EFFECT_EXEC] = "exec",       [EFFECT_CONNECT] = "connect", [EFFECT_RESOLVE] = "resolve",
    [EFFECT_DECOY] = "decoy",
};

static const char *const zone_names[] = {
    [ZONE_OTHER] = "",        [ZONE_SYSTEM] = "system",   [ZONE_RUNTIME] = "runtime",
    [ZONE_HIDDEN] = "hidden", [ZONE_OUTSIDE] = "outside", [ZONE_PRIVATE] = "private",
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
    const struct json *result = json_peek(fields, "result");
    if (json_is(result, JSON_NUMBER) || json_is(result, JSON_STRING))
        json_put_value(&(struct json_writer){ .out = out }, NULL, result);
    return out->size - start;
}

static size_t append_argv(struct buffer *out, const struct json *fields)
{
    const struct json *plain = json_peek(fields, "argv");
    const struct json *words = plain ? plain : json_peek(fields, "argvBase64");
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

void effect_relocate(struct stored_effect *stored)
{
    struct effect *effect = &stored->effect;
    struct span *parts[] = { &effect->target, &effect->source, &effect->argv, &effect->result,
                             &effect->name };
    const char *at = stored->bytes;
    for (size_t i = 0; i < COUNT(parts); i++) {
        parts[i]->data = at;
        at += parts[i]->size;
    }
}

static bool read_kind(const struct trace_record *record, enum effect_kind *kind)
{
    if (record->kind == RECORD_DECOY) {
        *kind = EFFECT_DECOY;
        return true;
    }
    bool is_net = record->kind == RECORD_NET;
    if (!is_net && record->kind != RECORD_SYSCALL)
        return false;
    *kind = find_name(json_peek(record->fields, "kind"), kind_names, EFFECT_DECOY);
    return !is_net || *kind == EFFECT_RESOLVE || *kind == EFFECT_CONNECT;
}

struct stored_effect *effect_read(const struct trace_record *record)
{
    const struct json *fields = record->fields;
    struct effect effect = { .seq = record->seq };
    if (!read_kind(record, &effect.kind))
        return NULL;
    json_to_integer(json_peek(fields, "pid"), &effect.pid);
    effect.zone = find_name(json_peek(fields, "zone"), zone_names, COUNT(zone_names));
    effect.allowed = effect.kind != EFFECT_DECOY && json_is_true(json_peek(fields, "allowed"));
    effect.masked = json_first(json_peek(fields, "masked")) != NULL;
    effect.truncated = json_is_true(json_peek(fields, "truncated"));

    AUTO(buffer_free) struct buffer parts = { 0 };
    effect.target.size = append_bytes(&parts, fields, "target");
    effect.source.size = append_bytes(&parts, fields, "source");
    effect.argv.size = append_argv(&parts, fields);
    effect.result.size = append_result(&parts, fields);
    effect.name.size = effect.kind == EFFECT_DECOY ? append_bytes(&parts, fields, "name") : 0;

    struct stored_effect *stored = memory_new(1, sizeof(*stored) + parts.size);
    stored->size = sizeof(*stored) + parts.size;
    stored->effect = effect;
    memcpy(stored->bytes, buffer_span(&parts).data, parts.size);
    effect_relocate(stored);
    return stored;
}

const char *effect_kind_name(enum effect_kind kind)
{
    return kind_names[kind];
}

bool effect_failed(const struct effect *effect)
{
    return span_starts_with(effect->result, "\"");
}

void effect_put_path(struct json_writer *writer, const char *key, struct span path)
{
    if (!utf8_is_valid(path))
        json_put_text(writer, key, path);
    json_put_bytes(writer, key, path);
}

void effect_put(struct json_writer *writer, const struct effect *effect)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "kind", kind_names[effect->kind]);
    effect_put_path(writer, "target", effect->target);
    if (effect->name.size > 0)
        json_put_text(writer, "name", effect->name);
    if (effect->source.size > 0)
        effect_put_path(writer, "source", effect->source);
    if (effect->via.size > 0)
        effect_put_path(writer, "via", effect->via);
    if (effect->argv.size > 0)
        json_put_source(writer, "argv", effect->argv);
    if (effect->tried.size > 0)
        json_put_source(writer, "tried", effect->tried);
    json_put_boolean(writer, "allowed", effect->allowed);
    if (effect->result.size > 0)
        json_put_source(writer, "result", effect->result);
    if (effect->shared)
        json_put_boolean(writer, "shared", true);
    if (effect->masked)
        json_put_boolean(writer, "masked", true);
    if (effect->truncated)
        json_put_boolean(writer, "truncated", true);
    json_close_object(writer);
}

bool evidence_has(const struct json *header, const char *source)
{
    const struct json *evidence = json_member(header, "evidence");
    JSON_EACH (name, json_is(evidence, JSON_ARRAY) ? evidence : NULL)
        if (json_text_is(name, source))
            return true;
    return false;
}

bool effects_are_traced(const struct json *header)
{
    return evidence_has(header, "opens") && evidence_has(header, "execs")
        && evidence_has(header, "tree-changes") && evidence_has(header, "connects");
}
