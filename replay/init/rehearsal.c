#include "replay/init/rehearsal.h"

#include "replay/eval/lab.h"
#include "replay/score/reading.h"
#include "replay/tree.h"

#define REHEARSALS 2

static size_t count_grants(const struct policy *policy)
{
    return policy->read.count + policy->write.count + policy->hosts.count + (policy->state != NULL);
}

bool init_needs_trust(const char *evaluation, const struct policy *policy)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(setup_free) struct setup setup = { 0 };
    struct error ignored;
    setup_load(&setup, evaluation, &defects, &ignored);
    return setup.server_count == 1 && count_grants(&setup.servers[0].policy) < count_grants(policy);
}

/* Only the first in trouble is dropped: it may be why the others were. */
static bool drop_trouble(struct init_plan *plan, const struct readings *readings)
{
    for (size_t step = 0; step < plan->count; step++) {
        for (size_t trial = 0; trial < readings->ran; trial++) {
            const char *why =
                init_trouble_with(transcript_step(&readings->transcripts[trial], step));
            if (why) {
                init_plan_drop(plan, step, why);
                return true;
            }
        }
    }
    return false;
}

static bool learn(const struct lab *lab, struct init_plan *plan, bool *settled, struct error *err)
{
    const struct evaluation *evaluation = &lab->setup->evaluation;
    const struct run *run = &lab->draft.run;
    AUTO(readings_free) struct readings readings = { 0 };
    if (!readings_take(&readings, run, &run->arms[0], evaluation, &evaluation->steps, err))
        return false;
    if (readings.ran < REHEARSALS) {
        error_store(err, ERROR_HOST, "the server did not start every time");
        return error_advise(err, "To see why, start it with `bellglass call`.");
    }
    *settled = !drop_trouble(plan, &readings);
    AUTO(varying_free) struct varying varying = { 0 };
    varying_learn(&varying, readings.transcripts, readings.ran, NULL);
    for (size_t step = 0; *settled && step < plan->count; step++)
        init_plan_answer(plan, step, transcript_step(&readings.transcripts[0], step), &varying);
    return true;
}

static bool try_plan(struct destination *destination, struct init_plan *plan, bool trusted,
                     bool *settled, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(setup_free) struct setup setup = { .trusted = trusted };
    struct lab lab = { 0 };
    bool tried = setup_load(&setup, destination->evaluation, &defects, err)
        && lab_open(&lab, &setup, (struct lab_options){ .trials = REHEARSALS }, err)
        && lab_run(&lab, err) && learn(&lab, plan, settled, err);

    /* After a signal, closing the lab ends the process. */
    struct error ignored;
    if (lab.pool.is_open && !pool_check(&lab.pool, &ignored)) {
        pool_stop(&lab.pool);
        tree_remove(lab.draft.made_runs ? lab.draft.runs : lab.draft.run.path);
        destination_withdraw(destination);
    }
    lab_close(&lab);
    return tried;
}

bool init_rehearse(struct destination *destination, const struct init_document *document,
                   struct init_plan *plan, bool *trusted, struct error *err)
{
    for (bool settled = false; !settled && plan->count > 0;) {
        if (!destination_write(destination, document, err))
            return false;
        *trusted = *trusted || init_needs_trust(destination->evaluation, document->entry.policy);
        if (try_plan(destination, plan, *trusted, &settled, err))
            continue;

        /* The user typed this command, so whatever it needs to start is trusted. */
        if (*trusted)
            return false;
        *trusted = true;
    }
    return true;
}
