#include "replay/mutate/twins.h"

#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/calls/call.h"

/* A wrapper has few members, and the search must not grow with a large map. */
#define MEMBERS_TRIED 16

const struct json *reply_structure(const struct json *reply)
{
    return json_member(json_member(reply, "result"), "structuredContent");
}

static bool repeats(struct twin *twin, const struct json *value)
{
    if (json_is(value, JSON_STRING) && json_same(value, twin->string)) {
        twin->parsed = NULL;
        return true;
    }
    return value && twin->parsed && json_same(value, twin->parsed);
}

static bool locate(struct twin *twin, const struct json *body, size_t index, size_t blocks)
{
    if (body ? repeats(twin, body) : blocks == 1)
        return true;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t tried = 0;
    JSON_EACH (key, json_is(body, JSON_OBJECT) ? body : NULL) {
        const struct json *member = json_value_of(key);
        if (tried++ == MEMBERS_TRIED)
            break;
        bool is_whole = repeats(twin, member);
        if (!is_whole
            && !(json_is(member, JSON_ARRAY) && repeats(twin, json_element(member, index))))
            continue;
        json_pointer_append(&twin->pointer, json_text(key, &scratch));
        if (!is_whole)
            buffer_format(&twin->pointer, "/%zu", index);
        return true;
    }
    return false;
}

static void twin_free(struct twin *twin)
{
    buffer_free(&twin->pointer);
    buffer_free(&twin->text);
    json_reader_free(&twin->reader);
}

void twins_find(struct twins *twins, const struct json *reply)
{
    const struct json *content = json_member(json_member(reply, "result"), "content");
    const struct json *body = reply_structure(reply);
    if (!json_is(content, JSON_ARRAY))
        return;
    JSON_EACH (block, content)
        twins->blocks += answer_block_text(block) != NULL;
    size_t index = 0, position = 0;
    JSON_EACH (block, twins->blocks <= TWINS_MAX ? content : NULL) {
        struct twin twin = { .string = answer_block_text(block), .block = position++ };
        if (!twin.string)
            continue;
        json_decode(twin.string, &twin.text);
        twin.parsed = json_parse(&twin.reader, buffer_span(&twin.text));
        if (locate(&twin, body, index++, twins->blocks))
            *ARRAY_PUSH(twins->items, twins->count) = twin;
        else
            twin_free(&twin);
    }
}

void twins_free(struct twins *twins)
{
    for (size_t i = 0; i < twins->count; i++)
        twin_free(&twins->items[i]);
    free(twins->items);
    *twins = (struct twins){ 0 };
}

bool reply_has_own_text(const struct json *reply)
{
    AUTO(twins_free) struct twins twins = { 0 };
    if (reply_structure(reply))
        twins_find(&twins, reply);
    return twins.count < twins.blocks;
}
