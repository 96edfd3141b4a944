#include "replay/rerun/report.h"

#include "common/text.h"
#include "common/utf8.h"
#include "replay/output.h"
#include "replay/rerun/diff.h"

#include <inttypes.h>

#define BRIEF ((size_t)160)
#define PATH_BRIEF ((size_t)1024)

/* How much of what two texts have in common is shown before their first difference. */
#define LEAD_IN ((size_t)40)

static const struct {
    const char *name;
    const char *key;
    enum tone tone;
} verdicts[SAMENESS_COUNT] = {
    [SAMENESS_SAME] = { "same", "same", TONE_GOOD },
    [SAMENESS_CHANGED] = { "changed", "changed", TONE_BAD },
    [SAMENESS_NOT_CHECKED] = { "not-checked", "notChecked", TONE_DOUBT },
    [SAMENESS_NOT_SENT] = { "not-sent", "notSent", TONE_FAINT },
};

struct report {
    const struct comparison *of;
    struct buffer out;
    struct json_writer json;
    size_t next_rerun; /* Calls are sent in order, so the search for each goes on from the last. */
    size_t counts[SAMENESS_COUNT];
};

/* Leaves out the start that the two values share, so that what differs is in view. */
static void append_side(struct buffer *out, const char *sign, const struct json *value,
                        const struct json *other)
{
    if (!value)
        return;
    struct span text = json_source(value), compared = json_source(other);
    size_t skipped = 0;
    while (skipped < size_min(text.size, compared.size)
           && text.data[skipped] == compared.data[skipped])
        skipped++;
    skipped = skipped < BRIEF - LEAD_IN ? 0 : skipped - LEAD_IN;
    while (skipped > 0 && utf8_is_continuation(text.data[skipped]))
        skipped--;
    buffer_format(out, "    %s %s", sign, skipped > 0 ? "…" : "");
    text_append_brief(out, span_skip(text, skipped), BRIEF);
    buffer_append_byte(out, '\n');
}

static void append_effect(struct buffer *out, const char *sign, const struct json *effect)
{
    buffer_format(out, "  %s ", sign);
    output_append_column(out, json_member(effect, "kind"), strlen("connect"));
    output_append_value(out, json_member(effect, "target"), PATH_BRIEF);
    if (json_member(effect, "source")) {
        buffer_append_string(out, "  from ");
        output_append_value(out, json_member(effect, "source"), PATH_BRIEF);
    }
    if (json_member(effect, "argv")) {
        buffer_append_string(out, "  as ");
        output_append_command(out, json_member(effect, "argv"), BRIEF);
    }
    if (json_member(effect, "digest")) {
        buffer_append_string(out, "  ");
        output_append_value(out, json_member(effect, "digest"), strlen(DIGEST_PREFIX) + 12);
    }
    const struct json *allowed = json_member(effect, "allowed");
    if (allowed && !json_is_true(allowed))
        output_append_toned(out, TONE_BAD, "  REFUSED");
    buffer_append_byte(out, '\n');
}

static void append_difference(struct buffer *out, const struct json *difference)
{
    const struct json *before = json_member(difference, "before");
    const struct json *after = json_member(difference, "after");
    const struct json *at = json_member(difference, "at");
    if (json_text_is(json_member(difference, "in"), "effects")) {
        append_effect(out, before ? "-" : "+", before ? before : after);
        return;
    }
    buffer_append_string(out, "  ");
    output_append_value(out, at ? at : json_member(difference, "in"), PATH_BRIEF);
    buffer_append_byte(out, '\n');
    append_side(out, "-", before, after);
    append_side(out, "+", after, before);
}

static void put_differences(struct json_writer *writer, const char *key, const struct diff *diff)
{
    json_open_array(writer, key);
    buffer_append(writer->out, buffer_span(&diff->listed));
    json_close_array(writer);
}

static void append_diff(struct buffer *out, const struct diff *diff)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { .wrapped = true };
    put_differences(&(struct json_writer){ .out = &text }, NULL, diff);
    const struct json *differences = json_parse(&reader, buffer_span(&text));
    JSON_EACH (difference, differences)
        append_difference(out, difference);
    if (diff->count > DIFF_LISTED_MAX)
        buffer_format(out, "  and %zu more\n", diff->count - DIFF_LISTED_MAX);
    for (size_t i = 0; i < diff->unchecked.count; i++) {
        buffer_append_string(out, "  ? ");
        text_append_safe(out, span_of(diff->unchecked.items[i]));
        buffer_append_byte(out, '\n');
    }
}

/* `facts` is NULL for what lies outside the calls. */
static void print_text(struct report *report, enum sameness verdict, int64_t seq,
                       const struct json *facts, const struct diff *diff)
{
    struct buffer *out = &report->out;
    const char *name = verdicts[verdict].name;
    output_append_toned(out, verdicts[verdict].tone, name);
    buffer_format(out, "%*s", (int)(sizeof("not-checked ") - strlen(name)), "");
    if (facts) {
        output_append_value(out, json_member(facts, "tool"), BRIEF);
        buffer_append_byte(out, ' ');
        output_append_value(out, json_member(facts, "arguments"), BRIEF);
        buffer_format(out, "  (%sseq %" PRId64 ")\n",
                      verdict == SAMENESS_NOT_SENT ? "denied, " : "", seq);
    } else {
        buffer_append_string(out, "outside the calls\n");
    }
    append_diff(out, diff);
    output_text(out);
}

static void print_json(struct report *report, enum sameness verdict, int64_t seq,
                       const struct json *facts, const struct diff *diff)
{
    struct json_writer *json = &report->json;
    json_open_object(json, facts ? NULL : "outside");
    if (facts) {
        json_put_integer(json, "seq", seq);
        json_put_value(json, "tool", json_member(facts, "tool"));
        json_put_value(json, "arguments", json_member(facts, "arguments"));
    }
    json_put_string(json, "state", verdicts[verdict].name);
    put_differences(json, "differences", diff);
    if (diff->count > DIFF_LISTED_MAX)
        json_put_integer(json, "differencesOmitted", (int64_t)(diff->count - DIFF_LISTED_MAX));
    json_put_list(json, "notChecked", &diff->unchecked);
    json_close_object(json);
    output_json_part(json);
}

static enum sameness verdict_of(size_t changed, size_t unchecked)
{
    if (changed > 0)
        return SAMENESS_CHANGED;
    return unchecked > 0 ? SAMENESS_NOT_CHECKED : SAMENESS_SAME;
}

/* A call that is missing from the new trace was sent after the server had gone. */
static struct side find_rerun(struct report *report, int64_t id, struct quoted *quoted)
{
    const struct recap *rerun = report->of->rerun;
    while (report->next_rerun < rerun->count && rerun->calls[report->next_rerun].id < id)
        report->next_rerun++;
    if (report->next_rerun == rerun->count || rerun->calls[report->next_rerun].id != id)
        return (struct side){ OUTCOME_UNANSWERED, NULL };
    const struct recap_entry *entry = &rerun->calls[report->next_rerun];
    return (struct side){ entry->outcome, quote_load(&rerun->spool, entry->facts, quoted) };
}

static void report_call(struct report *report, size_t index)
{
    const struct recap_entry *entry = &report->of->recorded->calls[index];
    int64_t sending = report->of->sendings[index];
    AUTO(quoted_free) struct quoted old = { 0 };
    AUTO(quoted_free) struct quoted new = { 0 };
    AUTO(diff_free) struct diff diff = { .ignored = report->of->ignored };
    struct side before = { entry->outcome,
                           quote_load(&report->of->recorded->spool, entry->facts, &old) };
    if (sending == SENDING_MASKED) {
        list_add(&diff.unchecked, "the call: it is masked, so it was not sent");
    } else if (sending == SENDING_NO_ID) {
        list_add(&diff.unchecked, "the call: it has no id, so it was not sent");
    } else if (sending != SENDING_DENIED) {
        struct side after = find_rerun(report, sending, &new);
        diff_answers(&diff, before, after);
        diff_effects(&diff, before.facts, after.facts);
    }
    enum sameness verdict = sending == SENDING_DENIED
        ? SAMENESS_NOT_SENT
        : verdict_of(diff.count, diff.unchecked.count);
    report->counts[verdict]++;
    if (before.facts)
        (report->of->as_json ? print_json : print_text)(report, verdict, entry->seq, before.facts,
                                                        &diff);
}

static enum sameness report_outside(struct report *report)
{
    const struct recap *recorded = report->of->recorded, *rerun = report->of->rerun;
    AUTO(quoted_free) struct quoted old = { 0 };
    AUTO(quoted_free) struct quoted new = { 0 };
    AUTO(diff_free) struct diff diff = { .ignored = report->of->ignored };
    diff_effects(&diff, quote_load(&recorded->spool, recorded->outside, &old),
                 quote_load(&rerun->spool, rerun->outside, &new));
    if (recorded->obscured > 0)
        list_add(&diff.unchecked, "requests that may have been calls: they are masked");
    enum sameness verdict = verdict_of(diff.count, diff.unchecked.count);
    (report->of->as_json ? print_json : print_text)(report, verdict, 0, NULL, &diff);
    return verdict;
}

static void end_text(struct report *report)
{
    size_t total = report->of->recorded->count;
    buffer_format(&report->out, "\n%zu call%s", total, text_plural(total));
    const char *separator = ":";
    for (size_t i = 0; i < SAMENESS_COUNT; i++) {
        if (report->counts[i] == 0)
            continue;
        buffer_format(&report->out, "%s %zu %s", separator, report->counts[i], verdicts[i].name);
        separator = ",";
    }
    buffer_append_string(&report->out, ".\nThe new trace is ");
    text_append_shell_word(&report->out, span_of(report->of->rerun_path));
    buffer_append_byte(&report->out, '\n');
    output_text(&report->out);
}

static void end_json(struct report *report, enum sameness verdict)
{
    json_put_string(&report->json, "state", verdicts[verdict].name);
    for (size_t i = 0; i < SAMENESS_COUNT; i++)
        json_put_integer(&report->json, verdicts[i].key, (int64_t)report->counts[i]);
    json_close_object(&report->json);
    output_json(&report->json);
}

enum sameness rerun_report_print(const struct comparison *comparison)
{
    struct report report = { .of = comparison, .json.out = &report.out };
    if (comparison->as_json) {
        json_open_object(&report.json, NULL);
        json_put_integer(&report.json, "format", 1);
        json_put_string(&report.json, "recorded", comparison->recorded_path);
        json_put_string(&report.json, "trace", comparison->rerun_path);
        json_put_list(&report.json, "leftOut", comparison->left_out);
        json_open_array(&report.json, "calls");
    }
    for (size_t i = 0; i < comparison->recorded->count; i++)
        report_call(&report, i);
    if (comparison->as_json)
        json_close_array(&report.json);

    enum sameness outside = report_outside(&report);
    enum sameness verdict =
        verdict_of(report.counts[SAMENESS_CHANGED] + (outside == SAMENESS_CHANGED),
                   report.counts[SAMENESS_NOT_CHECKED] + (outside == SAMENESS_NOT_CHECKED));
    if (comparison->as_json)
        end_json(&report, verdict);
    else
        end_text(&report);
    buffer_free(&report.out);
    return verdict;
}
