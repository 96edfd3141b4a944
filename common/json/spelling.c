#include "common/json/spelling.h"

#include "common/json/number.h"
#include "common/json/reader.h"
#include "common/memory.h"

/* Digits that a double would round stay as they were written. */
static void put_number(struct json_writer *writer, const struct json *number)
{
    int64_t integer;
    if (json_to_integer(number, &integer)) {
        json_put_integer(writer, NULL, integer);
        return;
    }
    AUTO_FREE char *source = span_copy(json_source(number));
    AUTO_FREE char *short_form = string_format("%.15g", strtod(source, NULL));
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    bool exact = json_same(json_parse(&reader, span_of(short_form)), number);
    json_put_source(writer, NULL, span_of(exact ? short_form : source));
}

void spelling_put_without(struct json_writer *writer, const struct json *object,
                          const char *comment)
{
    size_t count = json_count(object);
    AUTO_FREE const struct json **keys = memory_new(count, sizeof(const struct json *));
    AUTO(buffer_free) struct buffer scratch = { 0 };
    json_sort_keys(object, keys);
    json_open_object(writer, NULL);
    for (size_t i = 0; i < count; i++) {
        if (comment && json_text_is(keys[i], comment))
            continue;
        json_put_key(writer, json_text(keys[i], &scratch));
        spelling_put(writer, json_value_of(keys[i]));
    }
    json_close_object(writer);
}

void spelling_put(struct json_writer *writer, const struct json *value)
{
    if (json_is(value, JSON_OBJECT)) {
        spelling_put_without(writer, value, NULL);
    } else if (json_is(value, JSON_ARRAY)) {
        json_open_array(writer, NULL);
        JSON_EACH (element, value)
            spelling_put(writer, element);
        json_close_array(writer);
    } else if (json_is(value, JSON_NUMBER)) {
        put_number(writer, value);
    } else {
        json_put_value(writer, NULL, value);
    }
}
