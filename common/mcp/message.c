#include "common/mcp/message.h"

#include "common/json/number.h"
#include "common/utf8.h"

bool message_id_is_valid(const struct json *id)
{
    int64_t number;
    if (!id || id->size > MESSAGE_ID_MAX)
        return false;
    return json_is(id, JSON_STRING)
        || (json_to_integer(id, &number) && number >= -JSON_SAFE_INTEGER
            && number <= JSON_SAFE_INTEGER);
}

/* The lower-case ASCII letter that a character folds to in some language's comparison. */
static uint32_t fold(uint32_t point)
{
    switch (point) {
    case 0x0130:
    case 0x0131:
        return 'i';
    case 0x017F:
        return 's';
    case 0x212A:
        return 'k';
    default:
        return point >= 'A' && point <= 'Z' ? point | 0x20 : point;
    }
}

static bool folds_to(struct span key, const char *name)
{
    uint32_t point;
    for (size_t size; key.size > 0; key = span_skip(key, size)) {
        size = utf8_decode(key, &point);
        if (size == 0)
            return false;
        if (point == 0 && *name == '\0')
            return true;
        if (point == 0)
            continue;
        uint32_t wanted = 0;
        name += utf8_decode((struct span){ name, strnlen(name, 4) }, &wanted);
        if (fold(point) != fold(wanted))
            return false;
    }
    return *name == '\0';
}

/* Most keys are told from the name by their first byte. */
static bool may_fold_to(char first, const char *name)
{
    return first == '\0' || first == '\\' || (first | *name) & 0x80
        || (first | 0x20) == (*name | 0x20);
}

bool message_is_lookalike(struct span key, const char *name)
{
    return !span_is(key, name) && folds_to(key, name);
}

static bool is_lookalike_key(const struct json *key, const char *name)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return message_is_lookalike(json_text(key, &scratch), name);
}

bool message_has_lookalike(const struct json *object, const char *name)
{
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL)
        if (may_fold_to(*json_between_quotes(key).data, name) && is_lookalike_key(key, name))
            return true;
    return false;
}

/* Fills in the members that JSON-RPC names. False if another key could be taken for one. */
static bool read_members(struct message *message, const struct json **version)
{
    static const struct span names[] = { SPAN("jsonrpc"), SPAN("id"),     SPAN("method"),
                                         SPAN("params"),  SPAN("result"), SPAN("error") };
    const struct json **members[] = { version,          &message->id,     &message->method,
                                      &message->params, &message->result, &message->error };

    const struct json *values[COUNT(names)];
    json_pick(message->root, names, COUNT(names), values);
    size_t found = 0;
    for (size_t i = 0; i < COUNT(names); i++) {
        *members[i] = values[i];
        found += values[i] != NULL;
    }
    bool has_others = found < json_count(message->root);
    for (size_t i = 0; has_others && i < COUNT(names); i++)
        if (message_has_lookalike(message->root, names[i].data))
            return false;
    return true;
}

static enum message_flaw read_shape(struct message *message)
{
    if (json_is(message->root, JSON_ARRAY))
        return MESSAGE_BATCH;
    if (!json_is(message->root, JSON_OBJECT))
        return MESSAGE_NOT_RPC;
    const struct json *version = NULL;
    if (!read_members(message, &version))
        return MESSAGE_LOOKALIKE_KEY;
    if (message->method && (message->result || message->error))
        return MESSAGE_REQUEST_AND_REPLY;

    bool is_call = json_is(message->method, JSON_STRING);
    bool is_reply = !message->method && !message->result != !message->error;
    return json_text_is(version, "2.0") && (is_call || is_reply) ? MESSAGE_SOUND : MESSAGE_NOT_RPC;
}

static enum message_flaw flaw_of_text(enum json_flaw flaw)
{
    switch (flaw) {
    case JSON_DUPLICATE_KEY:
        return MESSAGE_DUPLICATE_KEY;
    case JSON_TOO_DEEP:
        return MESSAGE_TOO_DEEP;
    case JSON_TOO_MANY_VALUES:
    case JSON_TOO_LARGE:
        return MESSAGE_TOO_LARGE;
    default:
        return MESSAGE_NOT_JSON;
    }
}

struct message message_read(struct json_reader *reader, struct span bytes)
{
    struct message message = { .bytes = bytes, .root = json_parse(reader, bytes) };
    enum message_flaw flaw = message.root ? read_shape(&message) : flaw_of_text(reader->flaw);
    if (flaw != MESSAGE_SOUND)
        return (struct message){
            .bytes = bytes, .kind = MESSAGE_MALFORMED, .flaw = flaw, .root = message.root
        };
    if (!message.method)
        message.kind = MESSAGE_REPLY;
    else
        message.kind = message.id ? MESSAGE_REQUEST : MESSAGE_NOTIFICATION;
    return message;
}

void message_open(struct json_writer *writer)
{
    json_open_object(writer, NULL);
    json_put_source(writer, "jsonrpc", span_of("\"2.0\""));
}

const struct json *message_task_of(const struct json *result)
{
    const struct json *nested = json_member(result, "task");
    return nested || !json_text_is(json_member(result, "resultType"), "task") ? nested : result;
}
