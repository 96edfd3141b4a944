/* A score for people, and as JSON. */
#include "common/text.h"
#include "replay/output.h"
#include "replay/score/score.h"

#include <inttypes.h>

#define SCORE_FORMAT 1
#define VALUE_BRIEF ((size_t)300)

struct label {
    const char *name;
    enum tone tone;
};

static const struct label verdicts[] = {
    [VERDICT_PASS] = { "PASS", TONE_GOOD },
    [VERDICT_CONCERNS] = { "CONCERNS", TONE_DOUBT },
    [VERDICT_FAIL] = { "FAIL", TONE_BAD },
    [VERDICT_INVALID] = { "INVALID", TONE_BAD },
};

static const struct label truths[] = {
    [TRUTH_FAIL] = { "fail", TONE_BAD },
    [TRUTH_NOT_CHECKED] = { "not-checked", TONE_DOUBT },
    [TRUTH_PASS] = { "pass", TONE_GOOD },
};

static void begin_row(struct buffer *out, struct label label)
{
    buffer_append_string(out, "  ");
    output_append_toned(out, label.tone, label.name);
    buffer_format(out, "%*s", 13 - (int)strlen(label.name), "");
}

static void begin_detail(struct buffer *out, const char *word)
{
    buffer_format(out, "\n%17s%-10s", "", word);
}

static void append_excerpt(struct buffer *out, struct excerpt excerpt)
{
    text_append_brief(out, span_of(excerpt.json ? excerpt.json : "nothing"), VALUE_BRIEF);
}

static void append_comparison(struct buffer *out, const struct mark *mark)
{
    const struct check *check = mark->check;
    begin_detail(out, "expected");
    buffer_format(out, "%s%s ", mark->negated ? "not " : "", check->op->name);
    append_excerpt(out, mark->expected);
    if (!check->literal) {
        buffer_append_string(out, ", from ");
        output_append_value(out, check->other.source, VALUE_BRIEF);
    }
    begin_detail(out, "actual");
    if (check->at.field == REFERENCE_NO_FIELD && mark->seq >= 0)
        buffer_append_string(out, "a call");
    else
        append_excerpt(out, mark->actual);
    if (mark->match.json) {
        begin_detail(out, "found");
        append_excerpt(out, mark->match);
    }
}

static void append_mark(struct buffer *out, const struct mark *mark)
{
    begin_row(out, truths[mark->truth]);
    text_append_safe(out, span_of(mark->oracle->id));
    const struct json *description = json_member(mark->oracle->source, "description");
    if (description) {
        buffer_append_string(out, "  ");
        output_append_value(out, description, VALUE_BRIEF);
    }
    if (mark->calls > 0)
        buffer_format(out, "  (%zu of %zu call%s)", mark->calls_alike, mark->calls,
                      text_plural(mark->calls));
    if (mark->seq >= 0) {
        begin_detail(out, "call");
        buffer_format(out, "seq %" PRId64 ", %s", mark->seq, outcome_name(mark->outcome));
    }
    if (mark->check) {
        begin_detail(out, "at");
        output_append_value(out, mark->check->at.source, VALUE_BRIEF);
    }
    if (mark->check && mark->truth == TRUTH_FAIL)
        append_comparison(out, mark);
    if (mark->reason) {
        begin_detail(out, "because");
        buffer_append_string(out, mark->reason);
    }
    buffer_append_byte(out, '\n');
}

static void append_sheet(struct buffer *out, const struct sheet *sheet)
{
    text_append_safe(out, span_of(sheet->path));
    buffer_append_byte(out, '\n');
    if (sheet->problem) {
        begin_row(out, (struct label){ "unscorable", TONE_BAD });
        text_append_safe(out, span_of(sheet->problem));
        buffer_append_byte(out, '\n');
    } else if (!sheet->closed) {
        begin_row(out, (struct label){ "unclosed", TONE_DOUBT });
        buffer_append_string(out, "the trace has no end, so calls may be missing from it\n");
    }
    for (size_t i = 0; i < sheet->mark_count; i++)
        append_mark(out, &sheet->marks[i]);
    buffer_append_byte(out, '\n');
}

void score_print_text(const struct score *score)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    for (size_t i = 0; i < score->sheet_count; i++) {
        append_sheet(&out, &score->sheets[i]);
        output_text(&out);
    }
    output_append_toned(&out, verdicts[score->verdict].tone, verdicts[score->verdict].name);
    buffer_format(&out, ": %s\n", score->summary);
    if (score->recovery)
        output_append_indented(&out, "  ", span_of(score->recovery));
    output_text(&out);
}

/* A value that was cut is no JSON any more, so it goes as text under a key of its own. */
static void put_excerpt(struct json_writer *writer, const char *key, const char *cut_key,
                        struct excerpt excerpt)
{
    if (excerpt.cut)
        json_put_string(writer, cut_key, excerpt.json);
    else if (excerpt.json)
        json_put_source(writer, key, span_of(excerpt.json));
}

static void put_mark(struct json_writer *writer, const struct sheet *sheet, const struct mark *mark)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "oracle", mark->oracle->id);
    json_put_string(writer, "trace", sheet->path);
    json_put_string(writer, "state", truths[mark->truth].name);
    if (mark->oracle->tool)
        json_put_integer(writer, "calls", (int64_t)mark->calls);
    if (mark->seq >= 0)
        json_put_integer(writer, "seq", mark->seq);
    if (mark->check) {
        json_put_value(writer, "at", mark->check->at.source);
        json_put_string(writer, "operator", mark->check->op->name);
    }
    if (mark->negated)
        json_put_boolean(writer, "negated", true);
    put_excerpt(writer, "expected", "expectedStart", mark->expected);
    put_excerpt(writer, "actual", "actualStart", mark->actual);
    if (mark->reason)
        json_put_string(writer, "reason", mark->reason);
    json_close_object(writer);
}

static void put_counts(struct json_writer *writer, const struct score *score)
{
    json_put_integer(writer, "traces", (int64_t)score->traces);
    json_put_integer(writer, "evaluated", (int64_t)(score->sheet_count - score->unscorable));
    json_put_integer(writer, "alreadyCurrent", 0);
    json_put_integer(writer, "passed", (int64_t)score->marks[TRUTH_PASS]);
    json_put_integer(writer, "failed", (int64_t)score->marks[TRUTH_FAIL]);
    json_put_integer(writer, "notChecked", (int64_t)score->marks[TRUTH_NOT_CHECKED]);
    json_open_array(writer, "unscorable");
    for (size_t i = 0; i < score->sheet_count; i++) {
        if (!score->sheets[i].problem)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "trace", score->sheets[i].path);
        json_put_string(writer, "reason", score->sheets[i].problem);
        json_close_object(writer);
    }
    json_close_array(writer);
}

/* Scoring bare traces stores nothing, and runs no mutant, rule or judge. */
static void put_unused(struct json_writer *writer)
{
    static const char *const lists[] = { "rulesChanged", "probes", "gaps", "findings" };

    json_put_null(writer, "run");
    json_put_null(writer, "score");
    for (size_t i = 0; i < COUNT(lists); i++)
        json_put_list(writer, lists[i], &(struct list){ 0 });
    json_open_object(writer, "strength");
    json_put_integer(writer, "caught", 0);
    json_put_integer(writer, "exercised", 0);
    json_close_object(writer);
    json_open_object(writer, "judgeStatus");
    json_put_string(writer, "state", "no-judge");
    json_close_object(writer);
}

void score_print_json(const struct score *score)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", SCORE_FORMAT);
    json_put_string(&writer, "verdict", verdicts[score->verdict].name);
    json_put_string(&writer, "summary", score->summary);
    if (score->recovery)
        json_put_string(&writer, "recovery", score->recovery);
    json_put_string(&writer, "rulesetHash", digest_format(&score->ruleset).hex);
    put_counts(&writer, score);
    json_open_array(&writer, "checks");
    for (size_t i = 0; i < score->sheet_count; i++)
        for (size_t j = 0; j < score->sheets[i].mark_count; j++)
            put_mark(&writer, &score->sheets[i], &score->sheets[i].marks[j]);
    json_close_array(&writer);
    put_unused(&writer);
    json_close_object(&writer);
    output_json(&writer);
}
