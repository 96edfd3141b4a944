#include "replay/sample/scalar.h"

#include "common/pattern.h"
#include "replay/sample/spell.h"
#include "replay/spans.h"

#include <math.h>
#include <stdio.h>

#define STRING_LENGTH_MAX (64 * KIB)
#define PATTERN_STEPS 500
#define STRING_STEPS 500

/* The schema's own idea of a value: its default, or else its first example. */
static const struct json *suggestion(const struct shape *shape, enum json_type type)
{
    const struct json *value = shape_keyword(shape, "default");
    if (!json_is(value, type) || span_is(json_source(value), "\"\""))
        value = json_first(shape_keyword(shape, "examples"));
    return json_is(value, type) && shape_spend(shape->source, value->size) ? value : NULL;
}

static bool string_fits(const struct shape *shape, struct span text)
{
    size_t length = span_count_characters(text);
    if (length < shape_least(shape, "minLength") || length > shape_most(shape, "maxLength"))
        return false;
    const struct json *source = shape_keyword(shape, "pattern");
    if (!source)
        return true;
    if (!shape_spend(shape->source, PATTERN_STEPS + source->size))
        return false;
    struct error ignored;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(pattern_free) struct pattern *pattern = NULL;
    pattern = pattern_compile_ecma(json_text(source, &scratch), &ignored);
    /* One that only the validator can read is left to the validator. */
    return !pattern || pattern_search_within(pattern, text, &shape->source->steps) == PATTERN_FOUND;
}

static bool is_address(enum role role)
{
    return role == ROLE_URL || role == ROLE_HOST || role == ROLE_EMAIL;
}

/* Whether text of the schema's making might send a server to a real host. */
static bool may_be_reachable(struct span text, enum role role)
{
    if (is_address(role) || span_contains(text, span_of("://")) || span_is(text, "localhost"))
        return true;
    const char *dot = role == ROLE_FILE ? NULL : memrchr(text.data, '.', text.size);
    if (!dot)
        return false;
    size_t dots = 0;
    for (size_t i = 0; i < text.size; i++)
        dots += text.data[i] == '.';
    bool named = dot + 2 < text.data + text.size && dot[1] >= 'A' && dot[2] >= 'A';
    return named || dots == 3;
}

/* A role's example, made different for each ordinal and brought to a length that is allowed. */
static void adapt_example(const struct shape *shape, const struct specimen_slot *slot,
                          const char *example, struct buffer *text)
{
    size_t least = size_min(shape_least(shape, "minLength"), STRING_LENGTH_MAX);
    bool at_front = slot->role == ROLE_HOST || slot->role == ROLE_EMAIL || slot->role == ROLE_FILE;
    if (!at_front)
        buffer_append_string(text, example);
    if (slot->ordinal > 0 && slot->role != ROLE_FORMATTED)
        buffer_format(text, "%zu", slot->ordinal + 1);
    while (text->size + (at_front ? strlen(example) : 0) < least)
        buffer_append_byte(text, 'x');
    if (at_front)
        buffer_append_string(text, example);
    size_t most = shape_most(shape, "maxLength");
    if (text->size > most && !is_address(slot->role))
        buffer_consume(text, text->size - most);
}

static bool spell_to_length(const struct shape *shape, size_t ordinal, struct buffer *text)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *source = shape_keyword(shape, "pattern");
    if (!source)
        return false;
    struct span pattern = json_text(source, &scratch);
    if (!spell_pattern(pattern, 0, &shape->source->steps, text))
        return false;
    size_t least = size_min(shape_least(shape, "minLength"), STRING_LENGTH_MAX) ?: 1;
    size_t missing = least - size_min(least, span_count_characters(buffer_span(text)));
    text->size = 0;
    return spell_pattern(pattern, missing + ordinal, &shape->source->steps, text);
}

static struct role_guess guess_role(const struct shape *shape, struct span name,
                                    const struct json *description, struct span tool)
{
    AUTO(buffer_free) struct buffer format = { 0 };
    AUTO(buffer_free) struct buffer prose = { 0 };
    json_decode(shape_keyword(shape, "format"), &format);
    json_decode(shape_keyword(shape, "description") ?: description, &prose);
    shape_spend(shape->source, STRING_STEPS + (format.size + prose.size) / 32);
    return role_guess(
        &(struct role_clues){ name, buffer_span(&format), buffer_span(&prose), tool });
}

bool scalar_string(const struct shape *shape, struct odometer *odometer, struct specimen_slot slot,
                   const struct json *description, const struct specimen_options *options,
                   struct json_writer *writer)
{
    enum {
        SUPPLIED,
        SUGGESTED,
        EXAMPLE,
        SPELLED,
        WAYS
    };
    size_t way = odometer_pick(odometer, WAYS);
    const struct json *suggested = slot.ordinal ? NULL : suggestion(shape, JSON_STRING);
    if ((way == SUPPLIED && !options->supply) || (way == SUGGESTED && !suggested))
        return false;
    struct role_guess guess = guess_role(shape, slot.name, description, options->tool);
    slot.role = guess.role;
    slot.created = guess.created;

    AUTO(buffer_free) struct buffer text = { 0 };
    if (way == SUPPLIED && !options->supply(options->context, &slot, &text))
        return false;
    if (way == SUGGESTED)
        json_decode(suggested, &text);
    if (way == EXAMPLE)
        adapt_example(shape, &slot, guess.example, &text);
    if (way == SPELLED && !spell_to_length(shape, slot.ordinal, &text))
        return false;
    if ((way == SUGGESTED || way == SPELLED) && may_be_reachable(buffer_span(&text), slot.role))
        return false;
    if (!shape_spend(shape->source, text.size) || !string_fits(shape, buffer_span(&text)))
        return false;
    json_put_text(writer, NULL, buffer_span(&text));
    return true;
}

struct bound {
    double value;
    bool open;
    const struct json *source;
};

static double number_of(const struct shape *shape, const struct json *number, double absent)
{
    if (!json_is(number, JSON_NUMBER) || !shape_spend(shape->source, number->size))
        return absent;
    AUTO_FREE char *text = span_copy(json_source(number));
    return strtod(text, NULL);
}

/* `side` is -1 for the lower bound and 1 for the upper. */
static struct bound find_bound(const struct shape *shape, double side)
{
    const char *const keywords[] = { side < 0 ? "minimum" : "maximum",
                                     side < 0 ? "exclusiveMinimum" : "exclusiveMaximum" };
    struct bound bound = { side * HUGE_VAL, false, NULL };
    for (size_t i = 0; i < 2 * shape->count; i++) {
        const struct json *source =
            shape_member(shape->source, shape->parts[i / 2], span_of(keywords[i % 2]));
        double value = number_of(shape, source, side * HUGE_VAL);
        if (source && (value * side < bound.value * side || (value == bound.value && i % 2)))
            bound = (struct bound){ value, i % 2, source };
    }
    return bound;
}

/* The first multiple of `unit` inside a bound, and `ordinal` more. */
static double inside(struct bound bound, double side, double unit, size_t ordinal)
{
    double units = -side * bound.value / unit;
    return -side * ((bound.open ? floor(units) + 1 : ceil(units)) + (double)ordinal) * unit;
}

bool scalar_number(const struct shape *shape, struct odometer *odometer, size_t ordinal,
                   struct json_writer *writer)
{
    struct bound low = find_bound(shape, -1);
    struct bound high = find_bound(shape, 1);
    double unit = number_of(shape, shape_keyword(shape, "multipleOf"), 1);
    const double guesses[] = {
        ordinal ? NAN : number_of(shape, suggestion(shape, JSON_NUMBER), NAN),
        unit * (double)(ordinal + 1),
        inside(low, -1, unit, ordinal),
        inside(high, 1, unit, ordinal),
        low.value + (high.value - low.value) / (double)(ordinal + 2),
        unit * (double)(ordinal + 2),
        unit * 10,
    };
    size_t way = odometer_pick(odometer, COUNT(guesses) + 1);
    if (way == COUNT(guesses)) {
        /* A bound that no double holds can still be quoted. */
        const struct json *source = low.source ?: high.source;
        if (source)
            json_put_value(writer, NULL, source);
        return source != NULL;
    }
    double value = guesses[way];
    if (!isfinite(value) || value < low.value || value > high.value
        || (low.open && value == low.value) || (high.open && value == high.value)
        || (value != floor(value) && !(shape_types(shape) & TYPE_FRACTION)))
        return false;
    char text[32];
    snprintf(text, sizeof(text), "%.15g", value == 0 ? 0 : value);
    json_put_source(writer, NULL, span_of(text));
    return true;
}
