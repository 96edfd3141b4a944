#include "replay/import/layout.h"

#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/json/reader.h"

#include <strings.h>

/* Rewards are sums of floats, so 1 may arrive as 0.9999999. */
#define PASS_TOLERANCE 1e-6

/* A log of requests, and a batch's input, keep the request in a member of its own. */
static const char *const requests[] = { "", "/request", "/body", "/params", "/request/body" };

static const struct json *look_up(const struct json *entry, const char *place)
{
    if (!*place || *place == '/')
        return json_at(entry, span_of(place));
    const struct json *value = json_member(entry, place);
    if (value)
        return value;
    struct span rest = span_of(place);
    for (struct span name; entry && span_split(&rest, '.', &name);)
        entry = json_member_named(entry, name);
    return entry;
}

static struct found first_of(const struct json *entry, const char *const *places,
                             bool (*fits)(const struct json *))
{
    for (; *places; places++)
        if (fits(look_up(entry, *places)))
            return (struct found){ look_up(entry, *places), *places };
    return (struct found){ 0 };
}

static const struct json *in_request(const struct json *entry, const char *const *places,
                                     bool (*fits)(const struct json *))
{
    const struct json *value = NULL;
    for (size_t i = 0; !value && i < COUNT(requests); i++)
        value = first_of(look_up(entry, requests[i]), places, fits).value;
    return value;
}

static bool has_role(const struct json *value)
{
    return json_is(json_member(value, "role"), JSON_STRING);
}

const struct json *layout_message(const struct json *value)
{
    struct span type = json_source(json_member(value, "type"));
    if (has_role(value) || span_ends_with(type, "_call\"")
        || span_ends_with(type, "_call_output\""))
        return value;
    return has_role(json_member(value, "message")) ? json_member(value, "message") : NULL;
}

static bool is_list(const struct json *value)
{
    return json_is(value, JSON_ARRAY);
}

static bool has_items(const struct json *value)
{
    return is_list(value) && json_first(value);
}

static bool has_messages(const struct json *value)
{
    JSON_EACH (item, is_list(value) ? value : NULL)
        if (layout_message(item))
            return true;
    return false;
}

static bool is_answer(const struct json *value)
{
    return has_messages(value) || has_role(value);
}

static bool is_text(const struct json *value)
{
    return json_is(value, JSON_STRING) || is_list(value);
}

static bool is_scalar(const struct json *value)
{
    return json_is(value, JSON_STRING) || json_is(value, JSON_NUMBER)
        || json_is(value, JSON_BOOLEAN);
}

/* An attempt that crashed before its first message still counts, so an empty list is one too. */
const struct json *layout_messages(const struct json *entry, const char *named)
{
    static const char *const usual[] = { "messages",   "traj",         "trajectory",
                                         "transcript", "conversation", "history",
                                         "input",      "output",       NULL };
    const char *const *places = named ? (const char *const[]){ named, NULL } : usual;
    if (has_messages(entry))
        return entry;
    const struct json *list = in_request(entry, places, has_messages);
    if (list)
        return list;
    list = in_request(entry, places, is_list);
    return json_first(list) ? NULL : list;
}

const struct json *layout_tools(const struct json *entry)
{
    return in_request(entry, (const char *const[]){ "tools", "functions", NULL }, has_items);
}

const struct json *layout_entries(const struct json *value, const char *named)
{
    static const char *const usual[] = { "",        "transcripts", "conversations",
                                         "results", "simulations", "samples",
                                         "data",    NULL };
    return layout_messages(value, named) ? NULL : first_of(value, usual, has_items).value;
}

const struct json *layout_answer(const struct json *entry)
{
    static const char *const usual[] = { "/choices/0/message",
                                         "/response/choices/0/message",
                                         "/response/body/choices/0/message",
                                         "/output",
                                         "/response/output",
                                         "/response",
                                         NULL };
    return first_of(entry, usual, is_answer).value;
}

const struct json *layout_system(const struct json *entry)
{
    return in_request(entry, (const char *const[]){ "system", "instructions", NULL }, is_text);
}

struct found layout_case(const struct json *entry, const char *named)
{
    static const char *const usual[] = { "case",   "case_id",     "caseId",      "task_id",
                                         "taskId", "instance_id", "question_id", NULL };
    return named ? (struct found){ look_up(entry, named), named }
                 : first_of(entry, usual, is_scalar);
}

struct found layout_outcome(const struct json *entry, const char *named)
{
    static const char *const usual[] = { "reward",   "outcome", "success",    "passed",
                                         "resolved", "correct", "is_correct", "reward_info.reward",
                                         NULL };
    return named ? (struct found){ look_up(entry, named), named }
                 : first_of(entry, usual, is_scalar);
}

enum import_outcome layout_judge(const struct json *outcome, double pass_at)
{
    static const char *const words[][2] = {
        { "false", "true" },      { "fail", "pass" },         { "failed", "passed" },
        { "failure", "success" }, { "incorrect", "correct" }, { "unresolved", "resolved" },
        { "no", "yes" },
    };
    if (!is_scalar(outcome))
        return IMPORT_UNKNOWN;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = json_is(outcome, JSON_STRING) ? span_trim(json_text(outcome, &scratch))
                                                     : json_source(outcome);
    for (size_t i = 0; i < COUNT(words); i++)
        for (size_t passed = 0; passed < 2; passed++)
            if (text.size == strlen(words[i][passed])
                && strncasecmp(text.data, words[i][passed], text.size) == 0)
                return passed ? IMPORT_PASSED : IMPORT_FAILED;

    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *number = json_parse(&reader, text);
    if (!json_is(number, JSON_NUMBER))
        return IMPORT_UNKNOWN;
    return json_to_double(number) >= pass_at - PASS_TOLERANCE ? IMPORT_PASSED : IMPORT_FAILED;
}
