/* A lift's result as text for a terminal. */
#include "replay/lift/result.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "replay/lift/contrast.h"
#include "replay/member.h"
#include "replay/output.h"

#define NAME_BYTES ((size_t)60)
#define LABEL_BYTES ((size_t)100)
#define COUNT_WIDTH ((size_t)7)

static double bound(const struct json *object, const char *key, size_t index)
{
    return json_to_double(json_element(json_member(object, key), index));
}

static size_t width_of(const struct json *side)
{
    AUTO(buffer_free) struct buffer name = { 0 };
    output_append_value(&name, json_member(side, "id"), NAME_BYTES);
    return name.size > COUNT_WIDTH ? name.size : COUNT_WIDTH;
}

/* The baseline for 0, and then each variant; NULL after the last. */
static const struct json *side_at(const struct json *task, size_t index)
{
    return index == 0 ? json_member(task, "baseline")
                      : json_element(json_member(task, "variants"), index - 1);
}

static void append_share(struct buffer *out, const struct json *share, size_t width)
{
    AUTO_FREE char *text = share ? string_format("%.0f/%.0f", member_number(share, "passed"),
                                                 member_number(share, "counted"))
                                 : string_copy("-");
    buffer_format(out, "%-*s  ", (int)width, text);
}

static void describe_outlook(const struct json *variant, struct buffer *out)
{
    const struct json *settles = json_member(variant, "settlesAs");
    if (!settles)
        return;
    buffer_format(out, "    If these rates hold, about %.0f runs would ",
                  member_number(variant, "runsToSettle"));
    if (json_text_is(settles, "effect"))
        buffer_append_string(out, "settle it.\n");
    else
        buffer_format(out, "show that any lift is under %.1f.\n", CONTRAST_NEGLIGIBLE);
}

static void describe_effect(const struct json *variant, struct buffer *out)
{
    static const enum tone tones[] = { TONE_DOUBT, TONE_GOOD, TONE_BAD };

    enum lift_effect effect = LIFT_HARMED;
    while (effect != LIFT_UNKNOWN
           && !json_text_is(json_member(variant, "effect"), lift_effect_wording(effect)))
        effect--;
    buffer_append_string(out, "  ");
    output_append_value(out, json_member(variant, "id"), NAME_BYTES);
    buffer_append_string(out, ": ");
    output_append_toned(out, tones[effect], lift_effect_wording(effect));
    if (json_is(json_member(variant, "lift"), JSON_NUMBER))
        buffer_format(out, ". Lift %+.3f (95%% interval %+.3f to %+.3f, p = %.3f)\n",
                      member_number(variant, "lift"), bound(variant, "interval", 0),
                      bound(variant, "interval", 1), member_number(variant, "p"));
    else
        buffer_append_string(out, ". One side has no counted attempt.\n");
    describe_outlook(variant, out);
}

static void describe_side(const struct json *side, size_t width, struct buffer *out)
{
    static const char *const troubles[][2] = { { "timedOut", "timed out" },
                                               { "exitedNonzero", "exited with an error" },
                                               { "uncounted", "not counted" } };

    buffer_append_string(out, "  ");
    output_append_column(out, json_member(side, "id"), width);
    append_share(out, side, COUNT_WIDTH);
    buffer_format(out, "%.2f to %.2f", bound(side, "passInterval", 0),
                  bound(side, "passInterval", 1));
    if (json_member(side, "medianMs"))
        buffer_format(out, "  %9.2f s  %10.1f", member_number(side, "medianMs") / 1000,
                      member_number(side, "meanCalls"));
    for (size_t i = 0; i < COUNT(troubles); i++)
        if (member_number(side, troubles[i][0]) > 0)
            buffer_format(out, "  (%.0f %s)", member_number(side, troubles[i][0]), troubles[i][1]);
    buffer_append_byte(out, '\n');
}

static void describe_sides(const struct json *task, struct buffer *out)
{
    const struct json *side;
    size_t width = 0;
    for (size_t i = 0; (side = side_at(task, i)); i++)
        width = width_of(side) > width ? width_of(side) : width;
    buffer_format(out, "\n  %-*s  passed   95%% interval  median time  mean calls\n", (int)width,
                  "arm");
    for (size_t i = 0; (side = side_at(task, i)); i++)
        describe_side(side, width, out);
}

static void describe_check(const struct json *task, const struct json *check, struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *side;
    double not_checked = 0;
    buffer_append_string(out, "  ");
    for (size_t i = 0; (side = side_at(task, i)); i++) {
        const struct json *share = json_member_named(json_member(check, "arms"),
                                                     json_text(json_member(side, "id"), &scratch));
        append_share(out, share, width_of(side));
        not_checked += member_number(share, "notChecked");
    }
    output_append_value(out, json_member(check, "check"), LABEL_BYTES);
    if (not_checked > 0)
        buffer_format(out, "  (%.0f not checked)", not_checked);
    if (json_is(json_member(check, "arm"), JSON_STRING))
        output_append_toned(out, TONE_FAINT, "  (not part of the lift)");
    if (json_is_true(json_member(check, "showsNothing")))
        output_append_toned(out, TONE_DOUBT, "  (the same in every arm: shows nothing)");
    buffer_append_byte(out, '\n');
}

void result_describe(const struct json *result, struct buffer *out)
{
    JSON_EACH (task, json_member(result, "tasks")) {
        output_append_value(out, json_member(task, "id"), NAME_BYTES);
        buffer_append_byte(out, '\n');
        JSON_EACH (variant, json_member(task, "variants"))
            describe_effect(variant, out);
        describe_sides(task, out);
        buffer_append_string(out, "\n  ");
        const struct json *side;
        for (size_t i = 0; (side = side_at(task, i)); i++)
            output_append_column(out, json_member(side, "id"), width_of(side));
        buffer_append_string(out, "check\n");
        JSON_EACH (check, json_member(task, "checks"))
            describe_check(task, check, out);
        buffer_append_byte(out, '\n');
    }
}
