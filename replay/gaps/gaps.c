#include "common/memory.h"
#include "common/text.h"
#include "replay/gaps/finder.h"

#include <stdarg.h>

#define NAME_SHOWN_MAX ((size_t)100)

void finder_say(struct finder *finder, const char *format, ...)
{
    va_list names;
    va_start(names, format);
    for (; *format; format++) {
        if (*format == '%')
            text_append_brief(&finder->message, span_of(va_arg(names, const char *)),
                              NAME_SHOWN_MAX);
        else
            buffer_append_byte(&finder->message, *format);
    }
    va_end(names);
}

void finder_add_step(struct finder *finder, struct span step)
{
    json_put_source(&(struct json_writer){ &finder->plan, finder->plan.size > 0 }, NULL, step);
}

void finder_add_oracle(struct finder *finder, const char *start, const char *tool,
                       const char *field)
{
    struct json_writer writer = { &finder->oracles, finder->oracles.size > 0 };
    if (finder->sketch.checks.count > 0)
        sketch_put_oracle(&finder->sketch, &writer,
                          id_coin(&finder->oracle_ids, start, tool, field), NULL);
}

static void append_pointer(struct buffer *out, const struct datum *datum)
{
    buffer_clear(out);
    subject_append_pointer(out, datum->call, FIELD_BODY);
    buffer_append_string(out, datum->pointer);
}

void finder_add_comparison(struct finder *finder, const struct datum *datum,
                           const struct datum *other)
{
    AUTO(buffer_free) struct buffer pointer = { 0 };
    AUTO(buffer_free) struct buffer operand = { 0 };
    struct json_writer writer = { .out = &operand };
    append_pointer(&pointer, other);
    json_open_object(&writer, NULL);
    json_put_text(&writer, "$at", buffer_span(&pointer));
    json_close_object(&writer);
    append_pointer(&pointer, datum);
    sketch_add(&finder->sketch, buffer_span(&pointer), "equals", buffer_span(&operand));
}

static void put_list(struct json_writer *writer, const char *key, const struct buffer *values)
{
    json_open_array(writer, key);
    buffer_append(writer->out, buffer_span(values));
    json_close_array(writer);
}

void finder_report(struct finder *finder, enum gap_kind kind, const char *tool, const char *field)
{
    struct gaps *gaps = finder->gaps;
    if (finder->counts[kind]++ < GAPS_LISTED_MAX) {
        finder_add_oracle(finder, gap_kind_name(kind), tool, field);
        struct gap *gap = ARRAY_PUSH(gaps->items, gaps->count);
        *gap = (struct gap){ .kind = kind,
                             .tool = string_copy(tool),
                             .field = field ? string_copy(field) : NULL,
                             .message = span_copy(buffer_span(&finder->message)),
                             .ready = !finder->unready };
        struct json_writer writer = { .out = &gap->fix };
        json_open_object(&writer, NULL);
        put_list(&writer, "plan", &finder->plan);
        put_list(&writer, "oracles", &finder->oracles);
        json_close_object(&writer);
    } else {
        gaps->incomplete = true;
    }
    sketch_free(&finder->sketch);
    buffer_clear(&finder->message);
    buffer_clear(&finder->plan);
    buffer_clear(&finder->oracles);
    finder->unready = false;
}

void gaps_find(struct gaps *gaps, const struct gap_evidence *evidence)
{
    struct finder finder = { gaps, evidence, .sketch = { .varying = evidence->varying } };
    for (size_t i = 0; i < evidence->evaluation->oracle_count; i++)
        list_add(&finder.oracle_ids, evidence->evaluation->oracles[i].id);
    survey_make(&finder.survey, evidence);
    find_unread_answers(&finder);
    find_uncompared_siblings(&finder);
    find_missing_calls(&finder);
    gaps->incomplete |= finder.survey.incomplete;

    survey_free(&finder.survey);
    list_free(&finder.oracle_ids);
    buffer_free(&finder.message);
    buffer_free(&finder.plan);
    buffer_free(&finder.oracles);
}

void gap_put_members(struct json_writer *writer, const struct gap *gap)
{
    json_put_string(writer, "rule", gap_kind_name(gap->kind));
    json_put_string(writer, "tool", gap->tool);
    if (gap->field)
        json_put_string(writer, "field", gap->field);
    json_put_string(writer, "message", gap->message);
    json_put_source(writer, "fix", buffer_span(&gap->fix));
    json_put_boolean(writer, "ready", gap->ready);
}

void gaps_free(struct gaps *gaps)
{
    for (size_t i = 0; i < gaps->count; i++) {
        free(gaps->items[i].tool);
        free(gaps->items[i].field);
        free(gaps->items[i].message);
        buffer_free(&gaps->items[i].fix);
    }
    free(gaps->items);
}
