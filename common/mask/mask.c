#include "common/mask/mask.h"

#include "common/json/pointer.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "common/sweep/sweep.h"

#include <sodium.h>

#define PLACES_MAX 64
#define POINTER_BYTES_MAX KIB
#define BASE64_SUFFIX "Base64"

/* The work on one field of a record. Its source is copied to `out` only once something changes. */
struct pass {
    struct masker *masker;
    struct span field;
    bool is_base64;
    struct buffer pointer;
    size_t listed_size; /* How much of the pointer may be listed: up to its first masked key. */
    struct span rest;
    struct buffer out;
    bool changed;
    bool changed_key;
    bool lost_keys; /* Some key is gone: it was masked, or lay in a value that was claimed. */

    struct buffer places; /* JSON objects, joined by commas. */
    struct json_writer places_writer;
    size_t place_count;
    struct list whole; /* The names that are listed for the whole field. */
};

static void pass_free(struct pass *pass)
{
    buffer_free(&pass->pointer);
    buffer_free(&pass->out);
    buffer_free(&pass->places);
    list_free(&pass->whole);
}

static void note_place(struct pass *pass, const char *name)
{
    struct span pointer = span_head(buffer_span(&pass->pointer), pass->listed_size);
    bool is_whole = pass->is_base64 || pointer.size == 0 || pass->place_count >= PLACES_MAX
        || pointer.size > POINTER_BYTES_MAX;
    if (is_whole && list_has(&pass->whole, name))
        return;
    if (is_whole)
        list_add(&pass->whole, name);
    pass->place_count++;
    struct json_writer *json = &pass->places_writer;
    json_open_object(json, NULL);
    json_put_string(json, "name", name);
    json_put_text(json, "field", pass->field);
    json_put_text(json, "at", is_whole ? span_of("") : pointer);
    json_close_object(json);
}

/* Returns a writer for what takes the token's place. */
static struct json_writer replace(struct pass *pass, const struct json *token)
{
    size_t before = (size_t)(token->data - pass->rest.data);
    buffer_append(&pass->out, span_head(pass->rest, before));
    pass->rest = span_skip(pass->rest, before + token->size);
    pass->changed = true;
    return (struct json_writer){ .out = &pass->out };
}

static struct span decode(struct pass *pass, const struct json *token)
{
    struct buffer *scratch = &pass->masker->text;
    if (!json_is(token, JSON_STRING))
        return json_source(token);
    if (!pass->is_base64)
        return json_text(token, scratch);
    scratch->size = 0;
    char *room = buffer_reserve(scratch, token->size);
    if (sodium_base642bin((unsigned char *)room, token->size, token->data + 1, token->size - 2,
                          NULL, &scratch->size, NULL, sodium_base64_VARIANT_ORIGINAL)
        != 0)
        return json_text(token, scratch);
    return buffer_span(scratch);
}

static void put_masked(struct pass *pass, const struct json *token, const struct buffer *text)
{
    struct json_writer json = replace(pass, token);
    (pass->is_base64 ? json_put_base64 : json_put_text)(&json, NULL, buffer_span(text));
}

static bool mask_text(struct pass *pass, const struct json *token)
{
    const struct masker *masker = pass->masker;
    struct span text = decode(pass, token);
    AUTO(buffer_free) struct buffer masked = { 0 };
    AUTO(list_free) struct list names = { 0 };
    size_t done = 0;
    for (struct mask_hit hit; masker->find(masker->context, text, done, &hit);) {
        buffer_append(&masked, span_skip(span_head(text, hit.start), done));
        buffer_format(&masked, "[masked:%s]", hit.name);
        list_unite(&names, hit.name);
        done = hit.start + hit.size;
    }
    if (done == 0)
        return false;
    buffer_append(&masked, span_skip(text, done));
    put_masked(pass, token, &masked);
    for (size_t i = 0; i < names.count; i++)
        note_place(pass, names.items[i]);
    return true;
}

static bool mask_claimed(struct pass *pass, const struct json *value)
{
    const struct masker *masker = pass->masker;
    const char *name = masker->claim
        ? masker->claim(masker->context, pass->field, buffer_span(&pass->pointer))
        : NULL;
    if (!name)
        return false;
    AUTO(buffer_free) struct buffer marker = { 0 };
    buffer_format(&marker, "[masked:%s]", name);
    put_masked(pass, value, &marker);
    pass->lost_keys |= json_first(value) != NULL;
    note_place(pass, name);
    return true;
}

static void mask_value(struct pass *pass, const struct json *value);

/* A pointer through a masked key would hold the secret, so what is below is listed at its object.
 */
static void mask_member(struct pass *pass, const struct json *key)
{
    size_t listed_size = pass->listed_size;
    if (mask_text(pass, key)) {
        pass->changed_key = pass->lost_keys = true;
        pass->listed_size = size_min(listed_size, pass->pointer.size);
    }
    json_pointer_append(&pass->pointer, json_text(key, &pass->masker->text));
    mask_value(pass, json_value_of(key));
    pass->listed_size = listed_size;
}

static void mask_value(struct pass *pass, const struct json *value)
{
    if (mask_claimed(pass, value))
        return;
    if (json_is(value, JSON_STRING) || json_is(value, JSON_NUMBER))
        mask_text(pass, value);
    size_t size = pass->pointer.size, index = 0;
    JSON_EACH (item, value) {
        if (json_is(value, JSON_OBJECT)) {
            mask_member(pass, item);
        } else {
            buffer_format(&pass->pointer, "/%zu", index++);
            mask_value(pass, item);
        }
        pass->pointer.size = size;
    }
}

bool mask_keeps(struct span field)
{
    static const char *const fields[] = {
        "type",          "id",          "time",     "mode",  "from",    "to",        "action",
        "reason",        "kind",        "zone",     "phase", "entry",   "result",    "masked",
        "redacted",      "protections", "evidence", "seq",   "ns",      "at",        "format",
        "maxFrameBytes", "request",     "records",  "lost",  "allowed", "truncated",
    };
    for (size_t i = 0; i < COUNT(fields); i++)
        if (span_is(field, fields[i]))
            return true;
    return false;
}

/* A count of the format's may be claimed, but never holds a secret by chance. */
static bool is_left_alone(struct masker *masker, const struct json *key)
{
    struct span field = json_text(key, &masker->text);
    return mask_keeps(field)
        || (json_is(json_value_of(key), JSON_NUMBER)
            && !(masker->claim && masker->claim(masker->context, field, span_of(""))));
}

/* Two keys may have become one marker. Such a field is no longer fit to embed. */
static void put_field(const struct pass *pass, struct json_writer *json, struct span name)
{
    AUTO(json_reader_free) struct json_reader reader = { .wrapped = true };
    if (!pass->changed_key || json_parse(&reader, buffer_span(&pass->out))) {
        json_put_key(json, name);
        json_put_source(json, NULL, buffer_span(&pass->out));
        return;
    }
    AUTO_FREE char *sibling = string_format("%.*s" BASE64_SUFFIX, (int)name.size, name.data);
    json_put_base64(json, sibling, buffer_span(&pass->out));
}

struct result {
    struct buffer record;
    struct json_writer json;
    const struct json *copied; /* The last key that is in `record`, or NULL. */
    struct buffer places;
    bool lost_keys;
};

/* Copies the fields that come before `until`, which may be NULL, but not the old list. */
static void catch_up(struct result *result, const struct json *root, const struct json *until)
{
    if (!result->copied)
        json_open_object(&result->json, NULL);
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *key = result->copied ? json_next(root, result->copied) : json_first(root);
    for (; key != until; key = json_next(root, key)) {
        if (json_text_is(key, "masked"))
            continue;
        json_put_key(&result->json, json_text(key, &scratch));
        json_put_source(&result->json, NULL, json_source(json_value_of(key)));
    }
    result->copied = until;
}

static void mask_field(struct masker *masker, const struct json *root, const struct json *key,
                       struct result *result)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(key, &scratch);
    bool is_base64 = span_ends_with(name, BASE64_SUFFIX);
    AUTO(pass_free)
    struct pass pass = {
        .masker = masker,
        .field = span_head(name, name.size - (is_base64 ? strlen(BASE64_SUFFIX) : 0)),
        .is_base64 = is_base64,
        .listed_size = SIZE_MAX,
        .rest = json_source(json_value_of(key)),
        .places_writer.out = &pass.places,
    };
    mask_value(&pass, json_value_of(key));
    if (!pass.changed)
        return;
    buffer_append(&pass.out, pass.rest);
    result->lost_keys |= pass.lost_keys;
    catch_up(result, root, key);
    put_field(&pass, &result->json, name);
    buffer_append_string(&result->places, result->places.size ? "," : "");
    buffer_append(&result->places, buffer_span(&pass.places));
}

/* An earlier pointer may spell out a key that has now been taken out. */
static void put_earlier(struct result *result, const struct json *place)
{
    if (!result->lost_keys) {
        json_put_source(&result->json, NULL, json_source(place));
        return;
    }
    json_open_object(&result->json, NULL);
    json_put_value(&result->json, "name", json_member(place, "name"));
    json_put_value(&result->json, "field", json_member(place, "field"));
    json_put_string(&result->json, "at", "");
    json_close_object(&result->json);
}

/* What lies in a field in base64 shows only once that is decoded. */
static bool is_surely_clean(const struct masker *masker, struct span record)
{
    return masker->may_find && !masker->claim && !masker->may_find(masker->context, record)
        && !sweeps()->contains(record, span_of(BASE64_SUFFIX "\""));
}

bool mask_record(struct masker *masker, struct buffer *record)
{
    if (is_surely_clean(masker, buffer_span(record)))
        return true;
    masker->reader.wrapped = true;
    const struct json *root = json_parse(&masker->reader, buffer_span(record));
    if (!json_is(root, JSON_OBJECT))
        return false;
    struct result result = { .json.out = &result.record };
    JSON_EACH (key, root)
        if (!is_left_alone(masker, key))
            mask_field(masker, root, key, &result);
    if (!result.copied)
        return true;

    catch_up(&result, root, NULL);
    json_open_array(&result.json, "masked");
    const struct json *earlier = json_member(root, "masked");
    JSON_EACH (place, json_is(earlier, JSON_ARRAY) ? earlier : NULL)
        put_earlier(&result, place);
    json_put_source(&result.json, NULL, buffer_span(&result.places));
    json_close_array(&result.json);
    json_close_object(&result.json);
    buffer_free(&result.places);
    buffer_free(record);
    *record = result.record;
    return true;
}

void masker_free(struct masker *masker)
{
    json_reader_free(&masker->reader);
    buffer_free(&masker->text);
}
