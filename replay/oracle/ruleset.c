/* An evaluation's canonical form, which exists only to be hashed. */
#include "common/json/number.h"
#include "common/memory.h"
#include "replay/oracle/evaluation.h"

/* Raised whenever an operator or a field changes its meaning, since verdicts then differ. */
#define SEMANTICS_VERSION 1

/* One spelling for each value. Digits that a double would round stay as they were written. */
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

static void put_canonical(struct json_writer *writer, const struct json *value);

/* `is_oracle` leaves out the description. */
static void put_object(struct json_writer *writer, const struct json *object, bool is_oracle)
{
    size_t count = json_count(object);
    AUTO_FREE const struct json **keys = memory_new(count, sizeof(const struct json *));
    AUTO(buffer_free) struct buffer scratch = { 0 };
    json_sort_keys(object, keys);
    json_open_object(writer, NULL);
    for (size_t i = 0; i < count; i++) {
        if (is_oracle && json_text_is(keys[i], "description"))
            continue;
        json_put_key(writer, json_text(keys[i], &scratch));
        put_canonical(writer, json_value_of(keys[i]));
    }
    json_close_object(writer);
}

static void put_canonical(struct json_writer *writer, const struct json *value)
{
    if (json_is(value, JSON_OBJECT)) {
        put_object(writer, value, false);
    } else if (json_is(value, JSON_ARRAY)) {
        json_open_array(writer, NULL);
        JSON_EACH (element, value)
            put_canonical(writer, element);
        json_close_array(writer);
    } else if (json_is(value, JSON_NUMBER)) {
        put_number(writer, value);
    } else {
        json_put_value(writer, NULL, value);
    }
}

static void put_steps(struct json_writer *writer, const struct steps *steps)
{
    json_open_array(writer, "plan");
    for (size_t i = 0; i < steps->step_count; i++) {
        json_open_array(writer, NULL);
        json_put_string(writer, NULL, steps->anchors[i].step_id);
        json_put_string(writer, NULL, steps->anchors[i].tool);
        put_canonical(writer, steps->anchors[i].arguments);
        json_close_array(writer);
    }
    json_close_array(writer);
}

/* Their order decides nothing, so they are sorted. */
static void put_oracles(struct json_writer *writer, const struct evaluation *evaluation)
{
    AUTO(list_free) struct list forms = { 0 };
    for (size_t i = 0; i < evaluation->oracle_count; i++) {
        AUTO(buffer_free) struct buffer form = { 0 };
        put_object(&(struct json_writer){ .out = &form }, evaluation->oracles[i].source, true);
        list_add(&forms, buffer_string(&form));
    }
    list_sort(&forms);
    json_open_array(writer, "oracles");
    for (size_t i = 0; i < forms.count; i++)
        json_put_source(writer, NULL, span_of(forms.items[i]));
    json_close_array(writer);
}

struct digest evaluation_digest(const struct evaluation *evaluation)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = { .out = &text };
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "semantics", SEMANTICS_VERSION);
    put_steps(&writer, &evaluation->steps);
    put_oracles(&writer, evaluation);
    json_close_object(&writer);
    return digest_of(buffer_span(&text));
}
