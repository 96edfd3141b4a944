#include "replay/eval/scout.h"

#include "common/clock.h"
#include "common/memory.h"
#include "replay/gaps/proposals.h"
#include "replay/score/reading.h"

/* A made-up call must not reach a real service, and without it the answer would be misleading. */
static bool is_spared(const struct lab *lab, const char *server)
{
    for (size_t i = 0; i < lab->setup->server_count; i++)
        if (strcmp(lab->setup->servers[i].id, server) == 0)
            return lab->setup->servers[i].policy.hosts.count > 0 && !lab->options.live;
    return true;
}

/* A plan that does not get to its end would only hold the scouts up as well. */
static bool is_smooth(const struct arm *arm)
{
    for (size_t i = 0; i < arm->trial_count; i++)
        if (arm->trials[i].state != TRIAL_RAN || arm->trials[i].timed_out)
            return false;
    return arm->trial_count > 0;
}

bool scouts_add(struct lab *lab, struct error *err)
{
    const struct run *run = &lab->draft.run;
    const struct evaluation *evaluation = &lab->setup->evaluation;
    AUTO(readings_free) struct readings clean = { 0 };
    AUTO(varying_free) struct varying varying = { .wall = clock_wall() };
    AUTO(buffer_free) struct buffer plan = { 0 };
    if (!is_smooth(run->arms))
        return true;
    if (!readings_take(&clean, run, run->arms, evaluation, &evaluation->steps, err))
        return false;
    varying_learn(&varying, clean.transcripts, clean.ran, &evaluation->ignored);

    const struct trial *trial = run->arms->trials;
    AUTO_FREE bool *spared = memory_new(trial->trace_count + 1, sizeof(bool));
    for (size_t i = 0; i < trial->trace_count; i++)
        spared[i] = is_spared(lab, trial->traces[i].server);
    struct gap_evidence evidence = { .evaluation = evaluation,
                                     .clean = clean.transcripts,
                                     .clean_count = clean.ran,
                                     .varying = &varying };
    if (!gaps_propose(&evidence, spared, &plan))
        return true;
    AUTO(list_free) struct list ids = { 0 };
    for (size_t i = 0; i < lab->setup->declared.count; i++)
        list_add(&ids, lab->setup->declared.items[i].id);
    return lab_add_scout(lab, id_coin(&ids, "scout", NULL, NULL), buffer_span(&plan), SCOUT_TRIALS,
                         err);
}
