/* A card's checks, findings, probes and gaps as lines for people. */
#include "common/text.h"
#include "replay/output.h"
#include "replay/score/print.h"
#include "replay/score/probe.h"

#define VALUE_BRIEF ((size_t)300)
#define LABEL_WIDTH 15
#define DETAIL_INDENT "                   "

static enum tone tone_of(const struct json *word)
{
    static const struct {
        const char *word;
        enum tone tone;
    } tones[] = {
        { "pass", TONE_GOOD },   { "passed-clean-control", TONE_GOOD },
        { "caught", TONE_GOOD }, { "fail", TONE_BAD },
        { "missed", TONE_BAD },  { "failed-clean-control", TONE_BAD },
        { "high", TONE_BAD },    { "critical", TONE_BAD },
        { "low", TONE_FAINT },   { "info", TONE_FAINT },
    };
    for (size_t i = 0; i < COUNT(tones); i++)
        if (json_text_is(word, tones[i].word))
            return tones[i].tone;
    return TONE_DOUBT;
}

static void begin_row(struct buffer *out, const struct json *item, const char *key,
                      const char *otherwise)
{
    const struct json *word = json_member(item, key);
    bool waived = json_is_true(json_member(item, "waived"));
    AUTO(buffer_free) struct buffer label = { 0 };
    if (waived || !word)
        buffer_append_string(&label, waived ? "waived" : otherwise);
    else
        output_append_value(&label, word, 32);
    buffer_append_string(out, "  ");
    output_append_toned(out, waived ? TONE_FAINT : tone_of(word), buffer_string(&label));
    buffer_format(out, "%*s", label.size + 2 < LABEL_WIDTH ? LABEL_WIDTH - (int)label.size : 2, "");
}

/* Appends nothing where the member is absent. */
static void append_member(struct buffer *out, const char *before, const struct json *item,
                          const char *key)
{
    const struct json *value = json_member(item, key);
    if (!value || json_is(value, JSON_NULL))
        return;
    buffer_append_string(out, before);
    output_append_value(out, value, VALUE_BRIEF);
}

static void begin_detail(struct buffer *out, const char *word)
{
    buffer_format(out, "\n" DETAIL_INDENT "%-10s", word);
}

static void append_detail(struct buffer *out, const char *word, const struct json *item,
                          const char *key)
{
    if (json_member(item, key))
        begin_detail(out, word);
    append_member(out, "", item, key);
}

/* As JSON, so that "1" is told from 1. */
static void append_excerpt(struct buffer *out, const struct json *item, const char *key,
                           const char *cut_key)
{
    const struct json *value = json_member(item, key);
    if (json_member(item, cut_key))
        append_member(out, "", item, cut_key);
    else
        text_append_brief(out, value ? json_source(value) : span_of("nothing"), VALUE_BRIEF);
}

static void append_comparison(struct buffer *out, const struct json *check)
{
    begin_detail(out, "expected");
    append_member(out, json_member(check, "negated") ? "not " : "", check, "operator");
    buffer_append_byte(out, ' ');
    append_excerpt(out, check, "expected", "expectedStart");
    append_member(out, ", from ", check, "expectedAt");
    begin_detail(out, "actual");
    append_excerpt(out, check, "actual", "actualStart");
    if (json_member(check, "element") || json_member(check, "elementStart")) {
        begin_detail(out, "element");
        append_excerpt(out, check, "element", "elementStart");
    }
}

/* Of a check that passed, supported claims are only counted. */
static void append_opinion(struct buffer *out, const struct json *check)
{
    AUTO(buffer_free) struct buffer reason = { 0 }, own = { 0 };
    struct span said = json_text(json_member(check, "judgeReason"), &own);
    if (said.size && !span_contains(json_text(json_member(check, "reason"), &reason), said))
        append_detail(out, "judge", check, "judgeReason");
    bool passed = json_text_is(json_member(check, "state"), "pass");
    JSON_EACH (claim, json_member(check, "claims")) {
        if (passed && json_text_is(json_member(claim, "verdict"), "supported"))
            continue;
        append_detail(out, "claim", claim, "verdict");
        append_member(out, ": ", claim, "claim");
        append_detail(out, "  quote", claim, "quote");
        if (json_member(claim, "quoteNotFound"))
            buffer_append_string(out, " (not in the sources)");
    }
}

void score_append_check(struct buffer *out, const struct score *score, const struct json *item)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *description =
        json_member_named(json_member(score->head.root, "descriptions"),
                          json_text(json_member(item, "oracle"), &scratch));
    begin_row(out, item, "state", "");
    append_member(out, "", item, "oracle");
    if (description) {
        buffer_append_string(out, "  ");
        output_append_value(out, description, VALUE_BRIEF);
    }
    append_member(out, "  score ", item, "score");
    if (json_member(item, "calls") && !span_is(json_source(json_member(item, "calls")), "0")) {
        append_member(out, "  (", item, "callsAlike");
        append_member(out, " of ", item, "calls");
        buffer_append_string(out, " of its calls)");
    }
    append_detail(out, "step", item, "step");
    append_detail(out, "call", item, "tool");
    append_member(out, ", seq ", item, "seq");
    append_member(out, ", ", item, "outcome");
    append_detail(out, "at", item, "at");
    if (json_member(item, "operator") && json_text_is(json_member(item, "state"), "fail"))
        append_comparison(out, item);
    append_detail(out, "because", item, "reason");
    append_opinion(out, item);
    buffer_append_byte(out, '\n');
}

void score_append_finding(struct buffer *out, const struct json *item)
{
    begin_row(out, item, "severity", "");
    append_member(out, "", item, "rule");
    append_member(out, "  ", item, "tool");
    append_member(out, "  during ", item, "phase");
    append_member(out, "  (seq ", item, "seq");
    if (json_member(item, "count") && !span_is(json_source(json_member(item, "count")), "1")) {
        append_member(out, ", ", item, "count");
        buffer_append_string(out, " times");
    }
    buffer_append_string(out, ")\n" DETAIL_INDENT);
    append_member(out, "", item, "message");
    buffer_append_byte(out, '\n');
}

static void append_change(struct buffer *out, const struct json *change)
{
    append_detail(out, "step", change, "step");
    append_detail(out, "at", change, "at");
    begin_detail(out, "-");
    append_excerpt(out, change, "before", "beforeStart");
    begin_detail(out, "+");
    append_excerpt(out, change, "after", "afterStart");
}

void score_append_probe(struct buffer *out, const struct json *item)
{
    enum probe_state state = probe_state_named(json_member(item, "state"));
    begin_row(out, item, "state", "");
    append_member(out, "", item, "id");
    const char *before = state == PROBE_CAUGHT ? "  by " : "  ";
    JSON_EACH (oracle, json_member(item, "by")) {
        buffer_append_string(out, before);
        output_append_value(out, oracle, VALUE_BRIEF);
        before = ", ";
    }
    append_detail(out, "because", item, "reason");
    if (state != PROBE_CAUGHT && json_member(item, "change"))
        append_change(out, json_member(item, "change"));
    buffer_append_byte(out, '\n');
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (state != PROBE_CAUGHT)
        output_append_indented(out, DETAIL_INDENT, json_text(json_member(item, "diff"), &scratch));
}

void score_append_gap(struct buffer *out, const struct json *item)
{
    static const char *const lists[] = { "plan", "oracles" };

    begin_row(out, item, "state", "gap");
    append_member(out, "", item, "rule");
    append_member(out, "  ", item, "tool");
    if (!json_text_is(json_member(item, "field"), ""))
        append_member(out, "  ", item, "field");
    append_member(out, "\n" DETAIL_INDENT, item, "message");
    for (size_t i = 0; i < COUNT(lists) && !json_member(item, "waived"); i++)
        JSON_EACH (addition, json_member(json_member(item, "fix"), lists[i])) {
            buffer_format(out, "\n" DETAIL_INDENT "%s += ", lists[i]);
            output_escape_json(out, json_source(addition));
        }
    buffer_append_byte(out, '\n');
}
