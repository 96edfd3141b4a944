#include "replay/score/obtain.h"

#include "common/memory.h"
#include "replay/score/sources.h"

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
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(scoring_free) struct scoring scoring = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    if (!sources_load(&own, &paths, &evaluation, &invocation->defects, err)
        || !scoring_start(&scoring, &evaluation, &own, err))
        return false;
    scoring.transient = true;
    return score_make(score, &scoring, &paths, err);
}

bool score_require_valid(const struct score *score, const char *name, struct error *err)
{
    if (score->verdict != VERDICT_INVALID)
        return true;
    AUTO_FREE char *summary = json_copy_text(json_member(score->head.root, "summary"));
    error_store(err, ERROR_INVALID, "%s is INVALID: %s", name, summary ? summary : "");
    return error_advise(err, "`bellglass explain` gives the causes.");
}
