#include "common/mcp/salvage.h"

#include "common/json/scan.h"

static void keep(char *room, size_t capacity, size_t *size, char byte)
{
    if (*size < capacity)
        room[(*size)++] = byte;
}

static void feed_string(struct salvage *salvage, char byte)
{
    if (byte == '"' && !salvage->after_backslash)
        salvage->in_string = false;
    else if (salvage->depth == 1 && !salvage->in_value)
        keep(salvage->key, sizeof(salvage->key), &salvage->key_size, byte);
    salvage->after_backslash = byte == '\\' && !salvage->after_backslash;
}

static void begin_value(struct salvage *salvage)
{
    struct span key = { salvage->key, salvage->key_size };
    salvage->in_value = true;
    salvage->in_id = span_is(key, "id") && salvage->id_size == 0;
    salvage->has_method |= span_is(key, "method");
    salvage->has_answer |= span_is(key, "result") || span_is(key, "error");
}

static void feed_byte(struct salvage *salvage, char byte)
{
    bool at_top = salvage->depth == 1 && !salvage->in_string;
    if (at_top && (byte == ',' || byte == '}')) {
        salvage->in_value = salvage->in_id = false;
        salvage->key_size = 0;
    }
    if (salvage->in_id)
        keep(salvage->id, sizeof(salvage->id), &salvage->id_size, byte);

    if (salvage->in_string)
        feed_string(salvage, byte);
    else if (byte == '"')
        salvage->in_string = salvage->depth > 0;
    else if (byte == '{' || byte == '[')
        salvage->depth++;
    else if (byte == '}' || byte == ']')
        salvage->depth -= salvage->depth > 0;
    else if (byte == ':' && at_top && !salvage->in_value)
        begin_value(salvage);
}

void salvage_feed(struct salvage *salvage, struct span bytes)
{
    while (bytes.size > 0) {
        feed_byte(salvage, bytes.data[0]);
        bytes = span_skip(bytes, 1);
        if (salvage->in_string && salvage->in_value && !salvage->in_id
            && !salvage->after_backslash) {
            const char *stop = json_scan_plain(bytes.data, bytes.data + bytes.size);
            bytes = span_skip(bytes, (size_t)(stop - bytes.data));
        }
    }
}

const struct json *salvage_id(const struct salvage *salvage, struct json_reader *reader)
{
    if (salvage->in_id || salvage->id_size > MESSAGE_ID_MAX)
        return NULL;
    const struct json *id = json_parse(reader, (struct span){ salvage->id, salvage->id_size });
    return message_id_is_valid(id) ? id : NULL;
}
