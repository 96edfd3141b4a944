#include "replay/score/sheet.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/utf8.h"

/* Deeper than this, a value would not fit inside a score. */
#define EXCERPT_DEPTH_MAX ((size_t)64)

static bool is_shallow(struct span json)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    return json_parse(&reader, json) && reader.depth <= EXCERPT_DEPTH_MAX;
}

void excerpt_put(struct json_writer *writer, const char *key, const struct json *value)
{
    if (!value)
        return;
    AUTO(buffer_free) struct buffer text = { 0 };
    json_put_value(&(struct json_writer){ .out = &text }, NULL, value);
    struct span head = span_head(buffer_span(&text), EXCERPT_MAX);
    AUTO_FREE char *cut_key = string_format("%sStart", key);
    if (head.size == text.size && is_shallow(head))
        json_put_source(writer, key, head);
    else
        json_put_text(writer, cut_key, span_head(head, utf8_whole_size(head)));
}

static void put_pointer(struct json_writer *writer, const char *key,
                        const struct reference *reference, const struct judgement *judgement)
{
    /* An operand's `@` is the same element, but perhaps of another call than "at". */
    bool is_spelled = reference == &judgement->check->at;
    AUTO(buffer_free) struct buffer pointer = { 0 };
    reference_spell(reference, is_spelled ? judgement->subject : NULL, judgement->element,
                    &pointer);
    json_put_text(writer, key, span_head(buffer_span(&pointer), EXCERPT_MAX));
}

static void put_judgement(struct json_writer *writer, const struct judgement *judgement)
{
    const struct subject *call = judgement->subject;
    const struct check *check = judgement->check;
    if (call) {
        if (call->step_id)
            json_put_string(writer, "step", call->step_id);
        if (call->trace > 0)
            json_put_integer(writer, "traceIndex", (int64_t)call->trace);
        json_put_integer(writer, "seq", call->seq);
        json_put_text(writer, "tool", span_head(buffer_span(&call->tool), EXCERPT_MAX));
        json_put_string(writer, "outcome", outcome_name(call->outcome));
    }
    if (check) {
        put_pointer(writer, "at", &check->at, judgement);
        json_put_string(writer, "operator", check->op->name);
        if (!check->literal)
            put_pointer(writer, "expectedAt", &check->other, judgement);
    }
    if (judgement->negated)
        json_put_boolean(writer, "negated", true);
    excerpt_put(writer, "expected", judgement->expected);
    excerpt_put(writer, "actual", judgement->actual);
    excerpt_put(writer, "element", judgement->match);
    if (judgement->reason)
        json_put_string(writer, "reason", judgement->reason);
}

/* Calls end in any order, so among equally bad ones the earliest is kept. */
static void enter(struct mark *mark, const struct judgement *judgement)
{
    size_t number = judgement->subject ? judgement->subject->number : 0;
    if (judgement->subject && judgement->subject->elapsed_ns > 0)
        mark->elapsed_ns += (double)judgement->subject->elapsed_ns;
    bool worse = judgement->truth < mark->truth;
    if (judgement->truth > mark->truth)
        return;
    mark->calls_alike = worse ? 1 : mark->calls_alike + 1;
    if (!worse && (mark->truth == TRUTH_PASS || number >= mark->number))
        return;
    mark->truth = judgement->truth;
    mark->number = number;
    mark->opinion = judgement->opinion;
    buffer_clear(&mark->why);
    put_judgement(&(struct json_writer){ .out = &mark->why }, judgement);
}

static bool wants_call(void *context, struct span tool, bool tool_masked)
{
    struct sheet *sheet = context;
    sheet->concern = concerns_find(&sheet->concerns, sheet->evaluation, tool, tool_masked);
    return sheet->concern->count > 0;
}

static void judge_call(void *context, const struct subject *call)
{
    struct sheet *sheet = context;
    for (size_t i = 0; i < sheet->concern->count; i++) {
        size_t place = sheet->concern->oracles[i];
        struct mark *mark = &sheet->marks[place];
        struct judgement judgement = oracle_hear(&sheet->evaluation->oracles[place],
                                                 sheet->transcript, call, &mark->hearing);
        mark->calls++;
        enter(mark, &judgement);
    }
}

static void judge_whole(struct sheet *sheet)
{
    bool obscured = sheet->transcript->obscured;
    for (size_t i = 0; i < sheet->evaluation->oracle_count; i++) {
        const struct oracle *oracle = &sheet->evaluation->oracles[i];
        struct judgement judgement = {
            .truth = TRUTH_NOT_CHECKED,
            .reason = obscured ? SUBJECT_UNSURE : "no call in the trace matches its \"tool\"",
        };
        if (!oracle->tool)
            judgement = oracle_hear(oracle, sheet->transcript, NULL, &sheet->marks[i].hearing);
        if (sheet->marks[i].calls == 0 || obscured)
            enter(&sheet->marks[i], &judgement);
    }
}

static char *copy_brief(const struct json *text)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return json_is(text, JSON_STRING) ? span_copy(span_head(json_text(text, &scratch), 256)) : NULL;
}

static void read_header(struct sheet *sheet, const struct json *header)
{
    const struct json *package = json_member(json_member(header, "package"), "integrity");
    char *target = copy_brief(json_is(package, JSON_STRING)
                                  ? package
                                  : json_member(json_member(header, "target"), "digest"));
    sheet->trace_ids[sheet->trace_count] = copy_brief(json_member(header, "id"));
    string_replace(&sheet->case_key,
                   copy_brief(json_member(json_member(header, "labels"), CASE_LABEL)));
    const struct json *outcome = json_member(json_member(header, "imported"), "passed");
    sheet->has_outcome = json_is(outcome, JSON_BOOLEAN);
    sheet->passed = json_is_true(outcome);
    if (target)
        list_take(&sheet->targets, target);
}

static void on_record(void *context, const struct trace_record *record)
{
    struct sheet *sheet = context;
    if (record->seq == 0)
        read_header(sheet, record->fields);
    if (record->kind == RECORD_NET)
        sheet->used_hosts |= json_is_true(json_member(record->fields, "allowed"));
    if (sheet->inspection)
        inspection_record(sheet->inspection, record);
}

static void on_start(void *context, const struct call *call)
{
    inspection_call_started(((struct sheet *)context)->inspection, call);
}

static void on_end(void *context, const struct call *call)
{
    struct sheet *sheet = context;
    if (call->elapsed_ns > 0)
        sheet->elapsed_ns += (double)call->elapsed_ns;
    inspection_call_ended(sheet->inspection, call);
}

static bool read_trace(struct sheet *sheet, const char *path, struct error *err)
{
    struct transcript_observer observer = { .calls = { .context = sheet },
                                            .record = on_record,
                                            .wants = wants_call,
                                            .subject = judge_call };
    if (sheet->inspects) {
        sheet->inspection = inspection_start(&sheet->evaluation->rules);
        observer.calls = (struct call_listener){ sheet, on_start, on_end, NULL };
        observer.screen = inspection_screen(sheet->inspection);
    }
    bool sound = transcript_read(sheet->transcript, path, &observer, err);
    if (sheet->inspects)
        sheet->findings[sheet->trace_count] = inspection_finish(sheet->inspection);
    sheet->inspection = NULL;
    sheet->trace_count++;
    return sound;
}

bool sheet_fill(struct sheet *sheet, const struct list *paths, struct error *err)
{
    sheet->marks = memory_new(sheet->evaluation->oracle_count, sizeof(struct mark));
    sheet->findings = memory_new(paths->count, sizeof(struct findings));
    sheet->trace_ids = memory_new(paths->count, sizeof(char *));
    struct judge *judge = sheet->evaluation->judge;
    size_t wanting = judge_wanting(judge);
    for (size_t i = 0; i < sheet->evaluation->oracle_count; i++)
        sheet->marks[i] = (struct mark){ .truth = TRUTH_PASS, .hearing.judge = judge };
    for (size_t i = 0; i < paths->count; i++)
        if (!read_trace(sheet, paths->items[i], err))
            return false;
    concerns_free(&sheet->concerns);
    transcript_finish(sheet->transcript);
    judge_whole(sheet);
    sheet->wants_judge = judge_wanting(judge) > wanting;
    return true;
}

static void put_elapsed(struct json_writer *writer, double ns, size_t calls)
{
    if (ns > 0)
        json_put_decimal(writer, "elapsedMs", ns / (double)(calls ? calls : 1) / NS_PER_MS, 3);
}

/* The score is the mean of all that were judged. The words are those of the one that decided. */
static void put_opinion(struct json_writer *writer, const struct mark *mark)
{
    const struct hearing *hearing = &mark->hearing;
    const struct opinion *opinion = mark->opinion ? mark->opinion : hearing->lowest;
    if (!opinion)
        return;
    json_put_decimal(writer, "score", hearing->score_sum / (double)hearing->score_count, 3);
    json_put_string(writer, "judgeReason", opinion->reason);
    if (opinion->claims.size > 0)
        json_put_source(writer, "claims", buffer_span(&opinion->claims));
}

static void put_checks(struct json_writer *writer, const struct sheet *sheet)
{
    json_open_array(writer, "checks");
    for (size_t i = 0; i < sheet->evaluation->oracle_count; i++) {
        const struct mark *mark = &sheet->marks[i];
        json_open_object(writer, NULL);
        json_put_string(writer, "oracle", sheet->evaluation->oracles[i].id);
        json_put_string(writer, "state", truth_name(mark->truth));
        if (sheet->evaluation->oracles[i].tool) {
            json_put_integer(writer, "calls", (int64_t)mark->calls);
            json_put_integer(writer, "callsAlike",
                             (int64_t)size_min(mark->calls_alike, mark->calls));
        }
        put_elapsed(writer, mark->elapsed_ns, mark->calls);
        if (mark->why.size > 0)
            json_put_source(writer, NULL, buffer_span(&mark->why));
        put_opinion(writer, mark);
        json_close_object(writer);
    }
    json_close_array(writer);
}

static bool is_repeat(const struct finding *finding, struct list *known)
{
    AUTO_FREE char *key = string_format("%s %d", finding->fingerprint, finding->severity);
    size_t count = known->count;
    list_unite(known, key);
    return known->count == count;
}

static void put_findings(struct json_writer *writer, const struct sheet *sheet, struct list *known)
{
    struct findings unchecked = { 0 };
    json_open_array(writer, "findings");
    for (size_t trace = 0; trace < sheet->trace_count; trace++) {
        const struct findings *findings = &sheet->findings[trace];
        for (size_t i = 0; i < findings->count; i++) {
            const struct finding *finding = &findings->items[i];
            if (known && is_repeat(finding, known))
                continue;
            json_open_object(writer, NULL);
            finding_put_members(writer, finding);
            if (trace > 0)
                json_put_integer(writer, "traceIndex", (int64_t)trace);
            if (waivers_find(&sheet->evaluation->waivers, rule_table[finding->rule].id,
                             finding->tool, finding->subject))
                json_put_boolean(writer, "waived", true);
            json_close_object(writer);
        }
        for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
            if (findings->unchecked[rule])
                unchecked.unchecked[rule] = findings->unchecked[rule];
    }
    json_close_array(writer);
    findings_put_unchecked(writer, "uncheckedRules", &unchecked);
}

void sheet_put_members(struct json_writer *writer, const struct sheet *sheet, struct list *known)
{
    json_open_array(writer, "traces");
    for (size_t i = 0; i < sheet->trace_count; i++)
        json_put_string(writer, NULL, sheet->trace_ids[i]);
    json_close_array(writer);
    json_put_boolean(writer, "closed", !sheet->transcript->unclosed);
    json_put_integer(writer, "calls", (int64_t)sheet->transcript->started);
    put_elapsed(writer, sheet->elapsed_ns, 1);
    json_put_list(writer, "targets", &sheet->targets);
    if (sheet->case_key)
        json_put_string(writer, "case", sheet->case_key);
    if (sheet->has_outcome)
        json_put_boolean(writer, "passed", sheet->passed);
    put_checks(writer, sheet);
    put_findings(writer, sheet, known);
}

void sheet_free(struct sheet *sheet)
{
    for (size_t i = 0; sheet->marks && i < sheet->evaluation->oracle_count; i++)
        buffer_free(&sheet->marks[i].why);
    for (size_t i = 0; i < sheet->trace_count; i++) {
        findings_free(&sheet->findings[i]);
        free(sheet->trace_ids[i]);
    }
    concerns_free(&sheet->concerns);
    list_free(&sheet->targets);
    free(sheet->case_key);
    free(sheet->marks);
    free(sheet->findings);
    free(sheet->trace_ids);
}
