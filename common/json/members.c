#include "common/json/members.h"

void json_put_member(struct json_writer *writer, const struct json *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    json_put_key(writer, json_text(key, &scratch));
    json_put_value(writer, NULL, json_value_of(key));
}

void json_put_members(struct json_writer *writer, const struct json *object, const char *left_out)
{
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL)
        if (!left_out || !json_text_is(key, left_out))
            json_put_member(writer, key);
}
