/* An explanation for people. */
#include "replay/score/print.h"
#include "replay/explain/explanation.h"
#include "replay/member.h"
#include "replay/output.h"

#define BRIEF ((size_t)600)

static void append_detail(struct buffer *out, const char *word, const struct json *value)
{
    if (!value || json_is(value, JSON_NULL))
        return;
    buffer_format(out, "%19s%-10s", "", word);
    output_append_value(out, value, BRIEF);
    buffer_append_byte(out, '\n');
}

static void append_evidence(struct buffer *out, const struct json *item)
{
    JSON_EACH (quoted, json_member(item, "evidence")) {
        const struct json *record = json_member(quoted, "record");
        const struct json *message = json_member(record, "msg");
        AUTO(buffer_free) struct buffer word = { 0 };
        buffer_format(&word, "seq %.0f ", member_number(quoted, "seq"));
        append_detail(out, buffer_string(&word),
                      message      ? message
                          : record ? record
                                   : json_member(quoted, "recordStart"));
    }
}

static void append_item(struct buffer *out, const struct score *score, const struct json *item)
{
    if (json_member(item, "check"))
        score_append_check(out, score, json_member(item, "check"));
    else if (json_member(item, "finding"))
        score_append_finding(out, json_member(item, "finding"));
    else if (json_member(item, "probe"))
        score_append_probe(out, json_member(item, "probe"));
    else if (json_member(item, "gap"))
        score_append_gap(out, json_member(item, "gap"));
    else
        output_append_toned(out, TONE_BAD, "  unscorable\n");
    append_detail(out, "because", json_member(item, "reason"));
    append_detail(out, "oracle", json_member(item, "definition"));
    append_detail(out, "rule", json_member(item, "explanation"));
    append_detail(out, "remedy", json_member(item, "remedy"));
    append_detail(out, "trace", json_member(item, "trace"));
    append_evidence(out, item);
    buffer_append_byte(out, '\n');
}

void explanation_append(struct buffer *out, const struct score *score,
                        const struct json *explanation)
{
    JSON_EACH (item, json_member(explanation, "items"))
        append_item(out, score, item);
    if (member_number(explanation, "more") > 0)
        buffer_format(out, "And %.0f more; choose among them with --only.\n",
                      member_number(explanation, "more"));
    score_append_verdict(out, score);
}
