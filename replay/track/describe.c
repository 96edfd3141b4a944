/* A comparison for people. */
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/text.h"
#include "replay/output.h"
#include "replay/track/comparison.h"

#define BRIEF ((size_t)200)

/* With fewer cases on a side, no exact test can reach 0.05, so the figures would only be noise. */
#define CASES_FOR_A_TEST 4

static void append_at(struct buffer *out, const char *before, const struct json *item,
                      const char *pointer)
{
    buffer_append_string(out, before);
    output_append_value(out, json_at(item, span_of(pointer)), BRIEF);
}

static void append_shift(struct buffer *out, const struct json *item)
{
    append_at(out, "  ", item, "/before");
    append_at(out, " → ", item, "/after");
    buffer_append_byte(out, '\n');
}

static void append_rest(struct buffer *out, const struct json *comparison, const char *list,
                        const char *counter)
{
    int64_t count = 0;
    json_to_integer(json_member(comparison, counter), &count);
    size_t listed = json_count(json_member(comparison, list));
    if ((size_t)count > listed)
        buffer_format(out, "  and %zu more\n", (size_t)count - listed);
}

static void append_flips(struct buffer *out, const struct json *comparison)
{
    JSON_EACH (flip, json_member(comparison, "flipped")) {
        append_at(out, "  flipped    ", flip, "/rule");
        if (json_member(flip, "case"))
            append_at(out, " in ", flip, "/case");
        append_shift(out, flip);
    }
    append_rest(out, comparison, "flipped", "flippedCount");
    JSON_EACH (probe, json_member(comparison, "probes")) {
        append_at(out, "  probe      ", probe, "/id");
        append_shift(out, probe);
    }
    append_rest(out, comparison, "probes", "probesCount");
}

static void append_side(struct buffer *out, const char *sign, const struct json *move,
                        const char *key, const char *cut_key)
{
    const struct json *value = json_member(move, key);
    if (!value && !(value = json_member(move, cut_key)))
        return;
    buffer_format(out, "               %s ", sign);
    text_append_brief(out, json_source(value), BRIEF);
    buffer_append_byte(out, '\n');
}

static void append_moves(struct buffer *out, const struct json *comparison)
{
    JSON_EACH (move, json_member(comparison, "moved")) {
        append_at(out, "  moved      ", move, "/call");
        append_at(out, "  ", move, "/in");
        append_at(out, json_member(move, "at") ? " " : "", move, "/at");
        buffer_append_byte(out, '\n');
        append_side(out, "-", move, "before", "beforeStart");
        append_side(out, "+", move, "after", "afterStart");
    }
    append_rest(out, comparison, "moved", "movedCount");
    if (json_to_double(json_member(comparison, "callsNotCompared")) > 0) {
        append_at(out, "Calls that are too many or too large to compare in full: ", comparison,
                  "/callsNotCompared");
        buffer_append_string(out, ". Check those with oracles.\n");
    }
}

static bool has_enough_cases(const struct json *comparison)
{
    int64_t before = 0;
    int64_t after = 0;
    json_to_integer(json_at(comparison, span_of("/cases/before")), &before);
    json_to_integer(json_at(comparison, span_of("/cases/after")), &after);
    return before + after >= 2 * CASES_FOR_A_TEST;
}

static void append_tests(struct buffer *out, const struct json *comparison)
{
    if (!json_first(json_member(comparison, "rules")) || !has_enough_cases(comparison))
        return;
    JSON_EACH (rule, json_member(comparison, "rules")) {
        append_at(out, "  passes     ", rule, "/rule");
        append_at(out, "  ", rule, "/before/passed");
        append_at(out, "/", rule, "/before/checked");
        append_at(out, " → ", rule, "/after/passed");
        append_at(out, "/", rule, "/after/checked");
        append_at(out, "  by ", rule, "/difference");
        append_at(out, " (", rule, "/interval/0");
        append_at(out, " to ", rule, "/interval/1");
        append_at(out, "), adjusted p ", rule, "/adjustedP");
        append_at(out, ": ", rule, "/direction");
        buffer_append_byte(out, '\n');
    }
    append_at(out, "Over all cases: ", comparison, "/direction");
    buffer_format(
        out, ", by %s exact test%s.\n",
        json_text_is(json_member(comparison, "test"), "mcnemar") ? "McNemar's" : "Fisher's",
        json_is_true(json_member(comparison, "fewerChecked")) ? "; fewer things were checked" : "");
}

static void append_cause(struct buffer *out, const struct json *comparison)
{
    const struct json *server = json_member(comparison, "serverChanged");
    const struct json *rules = json_member(comparison, "rulesChanged");
    if (json_is(server, JSON_BOOLEAN))
        buffer_append_string(
            out, json_is_true(server) ? "The server changed. " : "The server is the same. ");
    buffer_append_string(out, json_first(rules) ? "The rules changed: " : "The rules are the same");
    JSON_EACH (rule, rules)
        append_at(out, rule == json_first(rules) ? "" : ", ", rule, "");
    buffer_append_string(out, ".\n");
    if (!json_is_true(json_member(comparison, "answersCompared")))
        buffer_append_string(out, "Answers are compared only between two runs, or two traces.\n");
}

void comparison_append(struct buffer *out, const struct json *comparison)
{
    append_flips(out, comparison);
    append_moves(out, comparison);
    append_tests(out, comparison);
    append_cause(out, comparison);
    bool regressed = comparison_regressed(comparison);
    output_append_toned(out, regressed ? TONE_BAD : TONE_GOOD,
                        regressed ? "REGRESSION:" : "No regression:");
    append_at(out, " ", comparison, "/verdict/before");
    append_at(out, " → ", comparison, "/verdict/after");
    JSON_EACH (line, json_member(comparison, "regressions"))
        append_at(out, "\n  ", line, "");
    buffer_append_byte(out, '\n');
}
