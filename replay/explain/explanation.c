#include "replay/explain/explanation.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "replay/score/probe.h"

/* The most records that are quoted for one item. */
#define QUOTED_MAX ((size_t)8)

struct explainer {
    struct json_writer writer;
    const struct score *score;
    const char *only;
    size_t count;
    bool wants_doubts; /* Failures are told first, so that no crowd of doubts can hide one. */
    const struct card *examined;
    bool is_at_hand;
};

static bool is_cited(const struct json *item, const struct trace_record *record, bool *passed)
{
    int64_t call = -1;
    int64_t seq;
    json_to_integer(json_member(item, "seq"), &call);
    bool cited = record->seq == call;
    *passed = false;
    if (!json_member(item, "records")) {
        *passed = json_to_integer(json_member(record->fields, "request"), &seq) && seq == call;
        return cited || *passed;
    }
    *passed = record->seq >= call;
    JSON_EACH (number, json_member(item, "records")) {
        json_to_integer(number, &seq);
        cited |= seq == record->seq;
        *passed &= seq <= record->seq;
    }
    return cited;
}

/* A check cites its call and the reply. A finding lists its records. */
static void put_records(struct json_writer *writer, const char *path, const struct json *item)
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct error problem = { 0 };
    size_t quoted = 0;
    bool passed = false;
    trace_reader_open(&reader, path, &problem);
    json_open_array(writer, "evidence");
    for (struct trace_record record;
         !passed && quoted < QUOTED_MAX && trace_read(&reader, &record, &problem);) {
        if (!is_cited(item, &record, &passed))
            continue;
        quoted++;
        json_open_object(writer, NULL);
        json_put_integer(writer, "seq", record.seq);
        excerpt_put(writer, "record", record.fields);
        json_close_object(writer);
    }
    json_close_array(writer);
}

/* Records are quoted only from the bytes that were scored. Each source is read for that once. */
static bool is_at_hand(struct explainer *explainer, const struct card *card)
{
    if (explainer->examined != card)
        explainer->is_at_hand = card_is_at_hand(card);
    explainer->examined = card;
    return explainer->is_at_hand;
}

/* Leaves the item's object open. False where it is not wanted, or only counted. */
static bool begin_item(struct explainer *explainer, const char *type, const struct json *item,
                       const char *id_key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (json_member(item, "waived")
        || (explainer->only
            && !span_matches(json_text(json_member(item, id_key), &scratch), explainer->only))
        || explainer->count++ >= EXPLANATION_ITEMS_MAX)
        return false;
    json_open_object(&explainer->writer, NULL);
    json_put_string(&explainer->writer, "type", type);
    json_put_value(&explainer->writer, type, item);
    return true;
}

static void finish_with_evidence(struct explainer *explainer, const struct card *card,
                                 const struct json *sheet, const struct json *item)
{
    AUTO_FREE char *path = card_trace_path(card, sheet, item);
    json_put_string(&explainer->writer, "trace", path);
    if (json_member(item, "seq") && is_at_hand(explainer, card))
        put_records(&explainer->writer, path, item);
    json_close_object(&explainer->writer);
}

static void put_checks(struct explainer *explainer, const struct card *card,
                       const struct json *sheet, struct list *told)
{
    const struct json *oracles = json_member(explainer->score->ruleset.root, "oracles");
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (check, json_member(sheet, "checks")) {
        struct span id = json_text(json_member(check, "oracle"), &scratch);
        struct span actual = json_source(json_member(check, "actual"));
        const struct json *state = json_member(check, "state");
        if ((json_text_is(state, "pass") && !explainer->only)
            || json_text_is(state, "fail") == explainer->wants_doubts)
            continue;

        /* Trials that fail alike are told once. */
        AUTO_FREE char *gist =
            string_format("%.*s %d %.*s", (int)id.size, id.data, json_text_is(state, "fail"),
                          (int)actual.size, actual.data);
        if (list_has(told, gist) || !begin_item(explainer, "check", check, "oracle"))
            continue;
        list_add(told, gist);
        json_put_value(&explainer->writer, "definition", json_member_named(oracles, id));
        finish_with_evidence(explainer, card, sheet, check);
    }
}

static void put_findings(struct explainer *explainer, const struct card *card,
                         const struct json *sheet)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (finding, json_member(sheet, "findings")) {
        enum rule_id rule = rule_find(json_text(json_member(finding, "rule"), &scratch));
        enum severity severity = card_finding_severity(finding);
        if ((severity < explainer->score->tally.fail_on) != explainer->wants_doubts
            || !begin_item(explainer, "finding", finding, "rule"))
            continue;
        if (rule < RULE_COUNT) {
            json_put_string(&explainer->writer, "explanation", rule_table[rule].explanation);
            json_put_string(&explainer->writer, "remedy", rule_table[rule].remedy);
        }
        finish_with_evidence(explainer, card, sheet, finding);
    }
}

static void put_card(struct explainer *explainer, const struct card *card)
{
    struct json_writer *writer = &explainer->writer;
    const struct json *root = card->document.root;
    AUTO(list_free) struct list told = { 0 };
    if (card->problem && !explainer->wants_doubts && explainer->count++ < EXPLANATION_ITEMS_MAX) {
        json_open_object(writer, NULL);
        json_put_string(writer, "type", "unscorable");
        json_put_string(writer, "trace", card->path);
        json_put_string(writer, "reason", card->problem);
        json_close_object(writer);
    }
    JSON_EACH (sheet, json_member(root, "sheets")) {
        if (!sheet_is_clean(sheet))
            continue;
        put_checks(explainer, card, sheet, &told);
        put_findings(explainer, card, sheet);
    }
    JSON_EACH (probe, json_member(root, "probes")) {
        enum probe_state state = probe_state_named(json_member(probe, "state"));
        bool is_fine =
            state == PROBE_CAUGHT || state == PROBE_PASSED_CLEAN || json_member(probe, "setApart");
        bool fails = state == PROBE_FAILED_CLEAN
            || (state == PROBE_MISSED && json_text_is(json_member(probe, "kind"), "declared"));
        if ((!is_fine || explainer->only) && fails != explainer->wants_doubts
            && begin_item(explainer, "probe", probe, "id"))
            json_close_object(writer);
    }
    JSON_EACH (gap, explainer->wants_doubts ? json_member(root, "gaps") : NULL)
        if (begin_item(explainer, "gap", gap, "rule"))
            json_close_object(writer);
}

void explanation_make(struct document *explanation, const struct score *score, const char *only)
{
    struct explainer explainer = { document_begin(explanation), score, .only = only };
    struct json_writer *writer = &explainer.writer;
    json_open_object(writer, NULL);
    json_put_string(writer, "verdict", verdict_name(score->verdict));
    json_put_value(writer, "summary", json_member(score->head.root, "summary"));
    json_put_value(writer, "judgeStatus", json_member(score->head.root, "judgeStatus"));
    json_open_array(writer, "items");
    for (int round = 0; round < 2; round++, explainer.wants_doubts = true)
        for (size_t i = 0; i < score->card_count; i++)
            put_card(&explainer, &score->cards[i]);
    json_close_array(writer);
    json_put_integer(writer, "more",
                     (int64_t)(explainer.count - size_min(explainer.count, EXPLANATION_ITEMS_MAX)));
    json_close_object(writer);
    explanation->reader.wrapped = true;
    document_parse(explanation);
}
