#include "replay/score/obtain.h"

#include "common/memory.h"
#include "replay/member.h"
#include "replay/run/run.h"
#include "replay/score/sources.h"
#include "replay/score/store.h"

/*
 * What `eval --mutate --fail-on low` has just said of a run must not vanish from its explanation,
 * report or baseline. The stored options may be a stranger's, so only stricter ones are taken.
 */
static void recall_options(struct scoring *scoring, const char *run,
                           const struct invocation *invocation)
{
    AUTO(document_free) struct document last = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (!store_last_ruleset(run, &last))
        return;
    const struct json *settings = json_member(last.root, "settings");
    double floor = member_number(settings, "minStrength");
    enum severity fail_on;
    if (!invocation_has(invocation, "fail-on")
        && severity_parse(json_text(json_member(settings, "failOn"), &scratch), &fail_on)
        && fail_on < scoring->fail_on)
        scoring->fail_on = fail_on;
    if (!invocation_has(invocation, "min-strength") && floor > scoring->min_strength && floor <= 1)
        scoring->min_strength = floor;
    if (!scoring->mutates)
        scoring_adopt_mutation(scoring, json_member(settings, "mutate"));
}

bool score_afresh(struct score *score, const struct invocation *invocation, struct defects *defects,
                  struct error *err)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(scoring_free) struct scoring scoring = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    if (!sources_load(invocation, &paths, &evaluation, defects, err)
        || !scoring_start(&scoring, &evaluation, invocation, err))
        return false;
    if (paths.count == 1 && run_is_folder(paths.items[0]))
        recall_options(&scoring, paths.items[0], invocation);
    scoring.transient = true;
    return score_make(score, &scoring, &paths, err);
}

bool score_obtain(struct score *score, const char *name, struct invocation *invocation,
                  struct error *err)
{
    if (score_is_folder(name))
        return score_load(score, name, err);

    AUTO(invocation_free) struct invocation own = { 0 };
    list_add(&own.operands, name);
    for (size_t i = 0; i < invocation->flag_count; i++) {
        struct span flag = span_of(invocation->flags[i].flag->name);
        if (span_is(flag, "evaluation") || span_is(flag, "trace-dir"))
            *ARRAY_PUSH(own.flags, own.flag_count) = invocation->flags[i];
    }
    return score_afresh(score, &own, &invocation->defects, err);
}

bool score_require_valid(const struct score *score, const char *name, struct error *err)
{
    if (score->verdict != VERDICT_INVALID)
        return true;
    AUTO_FREE char *summary = json_copy_text(json_member(score->head.root, "summary"));
    error_store(err, ERROR_INVALID, "%s is INVALID: %s", name, summary ? summary : "");
    return error_advise(err, "%s",
                        tally_is_sound_part(&score->tally)
                            ? tally_recovery(&score->tally)
                            : "`bellglass explain` gives the causes.");
}
