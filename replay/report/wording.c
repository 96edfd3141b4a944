#include "replay/report/wording.h"

#include "common/memory.h"
#include "common/text.h"
#include "common/utf8.h"
#include "replay/oracle/waivers.h"
#include "replay/score/print.h"
#include "replay/score/probe.h"

#define MESSAGE_BYTES ((size_t)2048)
#define DETAIL_BYTES (16 * KIB)

static char *make_safe(void (*append)(struct buffer *, struct span), struct span text, size_t limit)
{
    AUTO(buffer_free) struct buffer safe = { 0 };
    append(&safe, span_head(text, limit + 4));
    if (safe.size > limit) {
        safe.size = utf8_whole_size(span_head(buffer_span(&safe), limit));
        buffer_append_string(&safe, "…");
    }
    return span_copy(buffer_span(&safe));
}

char *wording_safe(struct span text, size_t limit)
{
    return make_safe(text_append_safe, text, limit);
}

char *wording_safe_lines(struct span text, size_t limit)
{
    return make_safe(text_append_safe_lines, text, limit);
}

char *wording_of(const struct json *value, size_t limit)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text =
        json_is(value, JSON_STRING) ? json_text(value, &scratch) : json_source(value);
    return text.size == 0 || json_is(value, JSON_NULL) ? NULL : wording_safe(text, limit);
}

/* Drops the rows that the item's other texts say, and the indent of the next one. */
static char *detail_from(struct span rows, size_t dropped)
{
    AUTO(buffer_free) struct buffer detail = { 0 };
    struct span line;
    while (dropped-- > 0)
        span_split(&rows, '\n', &line);
    size_t indent = 0;
    while (indent < rows.size && rows.data[indent] == ' ')
        indent++;
    while (detail.size < DETAIL_BYTES && span_split(&rows, '\n', &line)) {
        text_append_safe_lines(&detail, span_skip(line, indent));
        buffer_append_byte(&detail, '\n');
    }
    if (rows.size > 0)
        buffer_append_string(&detail, "…\n");
    return span_trim(buffer_span(&detail)).size > 0 ? span_copy(buffer_span(&detail)) : NULL;
}

static char *detail_of(const struct item *item, const struct score *score)
{
    AUTO(buffer_free) struct buffer rows = { 0 };
    if (item->kind == ITEM_CHECK)
        score_append_check(&rows, score, item->json);
    else if (item->kind == ITEM_PROBE)
        score_append_probe(&rows, item->json);
    else if (item->kind == ITEM_GAP)
        score_append_gap(&rows, item->json);
    return detail_from(buffer_span(&rows), item->kind == ITEM_GAP ? 2 : 1);
}

static const char *meaning_of_probe(const struct item *item)
{
    static const char *const meanings[PROBE_STATES] = {
        [PROBE_PASSED_CLEAN] = "The unchanged server passes.",
        [PROBE_FAILED_CLEAN] = "The unchanged server fails.",
        [PROBE_CAUGHT] = "The evaluation noticed this fault.",
        [PROBE_MISSED] = "This fault changed an answer, and no oracle noticed.",
        [PROBE_NOT_TRIGGERED] = "This fault changed no answer: the plan does not reach it.",
        [PROBE_FLAKY] = "Its trials disagree.",
        [PROBE_ERROR] = "It could not be judged.",
    };
    if (json_is_true(json_member(item->json, "setApart")))
        return "It could not be tried, and is not counted.";
    return meanings[probe_state_named(json_member(item->json, "state"))];
}

static char *message_of_check(const struct item *item, const struct score *score)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span id = json_text(json_member(item->json, "oracle"), &scratch);
    char *description = wording_of(
        json_member_named(json_member(score->head.root, "descriptions"), id), MESSAGE_BYTES);
    if (description || item->grade == GRADE_PASSED)
        return description ? description : string_copy("It holds.");
    return string_copy(item->grade == GRADE_FAILED ? "It does not hold."
                                                   : "It could not be checked.");
}

static char *message_of(const struct item *item, const struct score *score)
{
    AUTO_FREE char *missing = wording_of(json_member(item->json, "missing"), 64);
    if (item->kind == ITEM_EVIDENCE)
        return wording_safe(
            span_of(item->exhibit->problem ? item->exhibit->problem : "It is whole."),
            MESSAGE_BYTES);
    if (item->kind == ITEM_RULE)
        return string_format("It was recorded without %s.", missing ? missing : "some evidence");
    if (item->kind == ITEM_CHECK)
        return message_of_check(item, score);
    if (item->kind == ITEM_PROBE)
        return string_copy(meaning_of_probe(item));
    char *message = wording_of(json_member(item->json, "message"), MESSAGE_BYTES);
    return message ? message : string_copy(item->name);
}

static bool fits(const struct json *waiver, const char *key, const struct json *value)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO_FREE char *pattern = json_copy_text(json_member(waiver, key));
    return !pattern || span_matches(json_text(value, &scratch), pattern);
}

static char *waiver_of(const struct item *item, const struct score *score)
{
    const struct json *json = item->json;
    const char *rule = item->kind == ITEM_PROBE ? WAIVER_SURVIVOR : item->name;
    JSON_EACH (waiver, json_member(score->head.root, "waivers"))
        if (json_text_is(json_member(waiver, "rule"), rule)
            && fits(waiver, "tool", json_member(json, "tool"))
            && fits(waiver, "subject", json_member(json, "subject"))
            && fits(waiver, "field", json_member(json, "field"))
            && fits(waiver, "mutant", json_member(json, "id")))
            return wording_of(json_member(waiver, "reason"), MESSAGE_BYTES);
    return NULL;
}

void wording_describe(struct item *item, const struct score *score)
{
    if (!item->message)
        item->message = message_of(item, score);
    item->detail = detail_of(item, score);
    if (item->grade == GRADE_WAIVED)
        item->waiver = waiver_of(item, score);
}
