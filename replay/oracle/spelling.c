#include "replay/oracle/spelling.h"

#include "common/json/number.h"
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

static int compare_bindings(const void *left, const void *right)
{
    return json_text_compare(((const struct binding *)left)->name,
                             ((const struct binding *)right)->name);
}

void spelling_put_step(struct json_writer *writer, const struct step *step)
{
    AUTO_FREE struct binding *sorted = memory_new(step->binding_count + 1, sizeof(struct binding));
    for (size_t i = 0; i < step->binding_count; i++)
        sorted[i] = step->bindings[i];
    qsort(sorted, step->binding_count, sizeof(struct binding), compare_bindings);

    json_open_array(writer, NULL);
    json_put_string(writer, NULL, step->id);
    json_put_string(writer, NULL, step->tool);
    for (size_t i = 0; i < step->binding_count; i++) {
        spelling_put(writer, sorted[i].name);
        json_put_integer(writer, NULL, sorted[i].kind);
        spelling_put(writer, sorted[i].value);
    }
    json_close_array(writer);
}

bool spelling_steps_agree(const struct step *a, const struct step *b)
{
    AUTO(buffer_free) struct buffer left = { 0 };
    AUTO(buffer_free) struct buffer right = { 0 };
    spelling_put_step(&(struct json_writer){ .out = &left }, a);
    spelling_put_step(&(struct json_writer){ .out = &right }, b);
    return span_equals(buffer_span(&left), buffer_span(&right));
}
