#include "replay/score/scoring.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "replay/flags.h"
#include "replay/member.h"
#include "replay/mutate/answers.h"

#define LABELS_MAX 64

static const struct flag flags[] = {
    { "fail-on", "info|low|medium|high|critical",
      "FAIL on a finding of this severity or above (high)", 0 },
    { "mutate", NULL, "Alter the recorded answers, and see whether the oracles notice", 0 },
    { "min-strength", "SHARE", "FAIL if fewer of the mutants are caught, such as 0.8", 0 },
    { "strict", NULL, "Exit 1 for CONCERNS too", 0 },
    { "json", NULL, "Print the score as JSON", 0 },
};

const struct flag *scoring_flag(size_t index)
{
    return index < COUNT(flags) ? &flags[index] : NULL;
}

static bool read_floor(struct scoring *scoring, const char *text, struct error *err)
{
    return flags_parse_decimal(text, 0, 1, &scoring->min_strength)
        || flags_refuse_value("min-strength", text, "Give a share from 0 to 1, such as 0.8.", err);
}

static bool read_label(struct scoring *scoring, const char *text, struct error *err)
{
    AUTO_FREE char *label = strchr(text, '=') ? string_copy(text) : string_format("label=%s", text);
    size_t key_size = strcspn(label, "=") + 1;
    if (key_size == 1 || !*text || scoring->labels.count == LABELS_MAX)
        return flags_refuse_value("label", text, "Give a name or KEY=VALUE, at most 64 times.",
                                  err);
    for (size_t i = 0; i < scoring->labels.count; i++)
        if (strncmp(scoring->labels.items[i], label, key_size) == 0) {
            string_replace(&scoring->labels.items[i], take_string(&label));
            return true;
        }
    list_take(&scoring->labels, take_string(&label));
    return true;
}

static bool read_flag(struct scoring *scoring, struct given_flag given, struct error *err)
{
    struct span name = span_of(given.flag->name);
    int64_t number;
    if (span_is(name, "fail-on") && !severity_parse(span_of(given.value), &scoring->fail_on))
        return flags_refuse_value(name.data, given.value,
                                  "Choose from: info, low, medium, high, critical.", err);
    if (span_is(name, "min-strength"))
        return read_floor(scoring, given.value, err);
    if (span_is(name, "label"))
        return read_label(scoring, given.value, err);
    if (span_is(name, "shard"))
        return shard_parse(&scoring->shard, given.value, err);
    if (!span_is(name, "seed") && !span_is(name, "max-mutants"))
        return true;
    if (!span_to_count(span_of(given.value), &number))
        return flags_refuse_value(name.data, given.value, "Give a whole number.", err);
    if (span_is(name, "seed"))
        scoring->seed = (uint64_t)number;
    else
        scoring->max_mutants = size_min((size_t)number, SCORING_MUTANTS_MAX);
    return true;
}

/* A gate that a shard took and passed over would seem to have held. */
static bool check_shard(const struct invocation *invocation, struct error *err)
{
    static const char *const of_the_whole[] = { "strict", "baseline", "history" };

    for (size_t i = 0; i < COUNT(of_the_whole); i++)
        if (invocation_has(invocation, of_the_whole[i])) {
            error_store(err, ERROR_USAGE, "--%s needs the whole job, not a shard", of_the_whole[i]);
            return error_advise(err, "Give it to `bellglass merge` instead.");
        }
    return true;
}

bool scoring_start(struct scoring *scoring, const struct evaluation *evaluation,
                   const struct invocation *invocation, struct error *err)
{
    *scoring = (struct scoring){
        .evaluation = evaluation,
        .fail_on = SEVERITY_HIGH,
        .min_strength = evaluation->min_strength,
        .mutates = invocation_has(invocation, "mutate"),
        .max_mutants = ANSWER_MUTANTS_DEFAULT,
        .into = invocation_value(invocation, "into"),
        .rechecks = invocation_has(invocation, "recheck"),
        .trusted = invocation_has(invocation, "trust"),
        .baseline = invocation_value(invocation, "baseline"),
        .no_baseline = invocation_has(invocation, "no-baseline"),
        .history = invocation_value(invocation, "history"),
        .strict = invocation_has(invocation, "strict"),
        .as_json = invocation_has(invocation, "json"),
    };
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (!read_flag(scoring, invocation->flags[i], err))
            return false;
    return scoring->shard.count == 0 || check_shard(invocation, err);
}

void scoring_adopt_mutation(struct scoring *scoring, const struct json *mutate)
{
    int64_t most, seed;
    if (!json_to_integer(json_member(mutate, "maxMutants"), &most) || most < 0
        || !json_to_integer(json_member(mutate, "seed"), &seed))
        return;
    scoring->mutates = true;
    scoring->max_mutants = size_min((size_t)most, SCORING_MUTANTS_MAX);
    scoring->seed = (uint64_t)seed;
}

void scoring_adopt(struct scoring *scoring, const struct json *ruleset, const struct json *labels)
{
    const struct json *settings = json_member(ruleset, "settings");
    AUTO(buffer_free) struct buffer scratch = { 0 };
    severity_parse(json_text(json_member(settings, "failOn"), &scratch), &scoring->fail_on);
    scoring->min_strength = member_number(settings, "minStrength");
    scoring_adopt_mutation(scoring, json_member(settings, "mutate"));
    JSON_EACH (key, json_is(labels, JSON_OBJECT) ? labels : NULL) {
        AUTO_FREE char *name = json_copy_text(key);
        AUTO_FREE char *value = json_copy_text(json_value_of(key));
        AUTO_FREE char *label = name && value ? string_format("%s=%s", name, value) : NULL;
        struct error unfit;
        if (label)
            read_label(scoring, label, &unfit);
    }
}

void scoring_free(struct scoring *scoring)
{
    list_free(&scoring->labels);
}
