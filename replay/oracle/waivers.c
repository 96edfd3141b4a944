#include "replay/oracle/waivers.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "replay/oracle/gap_kinds.h"
#include "replay/oracle/steps.h"
#include "replay/rules/rules.h"

#include <time.h>

/* The key that narrows a waiver of this rule; NULL, with a defect, where there is no such rule. */
static const char *detail_key(struct config *config, const struct json *at, const char *rule)
{
    struct suggestion suggestion = { .typed = span_of(rule) };
    if (rule_find(suggestion.typed) < RULE_COUNT)
        return "subject";
    if (strcmp(rule, WAIVER_SURVIVOR) == 0)
        return "mutant";
    suggestion_offer(&suggestion, WAIVER_SURVIVOR);
    for (enum gap_kind kind = 0; kind < GAP_KIND_COUNT; kind++) {
        if (strcmp(rule, gap_kind_name(kind)) == 0)
            return "field";
        suggestion_offer(&suggestion, gap_kind_name(kind));
    }
    const char *nearest = suggestion.best ? suggestion.best : rule_nearest(suggestion.typed);
    AUTO_FREE char *guess = nearest ? string_format("Did you mean \"%s\"?", nearest) : NULL;
    config_defect(config, at,
                  guess ? guess : "Name the rule of a gap or a finding, or \"survivor\".",
                  "there is no rule \"%.100s\"", rule);
    return NULL;
}

/* In seconds, since a far year such as 2999 does not fit in nanoseconds. */
static bool has_expired(struct config *config, const struct json *expires, int64_t now)
{
    AUTO_FREE char *day = config_string(config, expires, "\"expires\"");
    struct tm last = { .tm_hour = 23, .tm_min = 59, .tm_sec = 59 };
    char again[sizeof("2027-01-31")] = "";
    int64_t seconds = day && strptime(day, "%F", &last) ? timegm(&last) : 0;
    if (day && (!strftime(again, sizeof(again), "%F", &last) || strcmp(again, day) != 0))
        config_defect(config, expires, "Write it as YEAR-MONTH-DAY, such as 2027-01-31.",
                      "\"expires\" is no date");
    return now / NS_PER_SECOND > seconds;
}

static char *optional_text(struct config *config, const struct json *source, const char *name)
{
    return json_member(source, name) ? steps_required_text(config, source, name, "a waiver") : NULL;
}

static struct waiver read_waiver(struct config *config, const struct json *source, int64_t now)
{
    struct waiver waiver = { .source = source };
    waiver.rule = steps_required_text(config, source, "rule", "a waiver");
    waiver.reason = steps_required_text(config, source, "reason", "a waiver");
    waiver.tool = optional_text(config, source, "tool");
    const char *detail =
        waiver.rule ? detail_key(config, json_member(source, "rule"), waiver.rule) : NULL;
    if (!detail)
        return waiver;
    config_check_keys(config, source,
                      (const char *const[]){ "rule", "reason", "expires", "tool", detail, NULL });
    waiver.detail = optional_text(config, source, detail);

    const struct json *expires = json_member(source, "expires");
    if (expires)
        waiver.expired = has_expired(config, expires, now);
    else if (strcmp(detail, "field") == 0)
        config_defect(config, source, "Add \"expires\": \"YEAR-MONTH-DAY\".",
                      "the waiver of a gap has no \"expires\"");
    return waiver;
}

void waivers_read(struct waivers *waivers, struct config *config, int64_t now)
{
    const struct json *list = steps_bounded_list(config, "waivers");
    JSON_EACH (source, list)
        if (config_expect(config, source, JSON_OBJECT, "a waiver"))
            *ARRAY_PUSH(waivers->items, waivers->count) = read_waiver(config, source, now);
}

static bool narrows_to(const char *pattern, const char *text)
{
    return !pattern || (text && span_matches(span_of(text), pattern));
}

const struct waiver *waivers_find(const struct waivers *waivers, const char *rule, const char *tool,
                                  const char *detail)
{
    for (size_t i = 0; i < waivers->count; i++) {
        const struct waiver *waiver = &waivers->items[i];
        if (!waiver->expired && strcmp(waiver->rule, rule) == 0 && narrows_to(waiver->tool, tool)
            && narrows_to(waiver->detail, detail))
            return waiver;
    }
    return NULL;
}

void waivers_free(struct waivers *waivers)
{
    for (size_t i = 0; i < waivers->count; i++) {
        free(waivers->items[i].rule);
        free(waivers->items[i].tool);
        free(waivers->items[i].detail);
        free(waivers->items[i].reason);
    }
    free(waivers->items);
}
