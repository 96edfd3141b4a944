#include "replay/score/assess.h"

#include "common/clock.h"
#include "common/json/document.h"
#include "common/memory.h"
#include "replay/gaps/gaps.h"
#include "replay/mutate/answers.h"
#include "replay/score/dossier.h"
#include "replay/score/observation.h"

/* The trials of a clean arm, and what varies between them. */
struct footing {
    struct readings clean;
    struct varying varying;
};

struct assessor {
    const struct scoring *scoring;
    const struct run *run;
    struct evaluation sealed;
    struct footing own;
    struct dossier *dossiers; /* One for each arm. */
};

static void footing_free(struct footing *footing)
{
    varying_free(&footing->varying);
    readings_free(&footing->clean);
}

static void assessor_free(struct assessor *assessor)
{
    footing_free(&assessor->own);
    evaluation_free(&assessor->sealed);
    for (size_t i = 0; i < assessor->run->arm_count; i++)
        dossier_free(&assessor->dossiers[i]);
    free(assessor->dossiers);
}

size_t assess_trace_count(const struct run *run)
{
    size_t count = 0;
    for (const struct arm *arm = run->arms; arm < run->arms + run->arm_count; arm++)
        for (size_t i = 0; i < arm->trial_count && arm->kind != ARM_SCOUT; i++)
            count += arm->trials[i].state == TRIAL_RAN ? arm->trials[i].trace_count : 0;
    return count;
}

static bool take(struct readings *readings, const struct assessor *assessor, const struct arm *arm,
                 struct error *err)
{
    return readings_take(readings, assessor->run, arm, assessor->scoring->evaluation,
                         &assessor->sealed.steps, err);
}

static bool take_footing(struct footing *footing, const struct assessor *assessor,
                         const struct arm *arm, const char *time, struct error *err)
{
    if (!take(&footing->clean, assessor, arm, err))
        return false;
    clock_parse(span_of(time), &footing->varying.wall);
    if (footing->clean.ran > 0)
        varying_learn(&footing->varying, footing->clean.transcripts, footing->clean.ran,
                      &assessor->scoring->evaluation->ignored);
    return true;
}

static void weigh(struct dossier *dossier, const struct footing *footing,
                  const struct readings *readings, const struct assessor *assessor,
                  size_t first_trial)
{
    dossier_make(dossier, &(struct control){ &footing->clean, &footing->varying }, readings,
                 assessor->scoring->evaluation, first_trial);
}

/* One mutant at a time, so that memory does not grow with their traces. */
static bool weigh_mutants(struct assessor *assessor, const struct footing *footing, size_t control,
                          struct error *err)
{
    const struct run *run = assessor->run;
    for (size_t i = 1; i < run->arm_count; i++) {
        AUTO(readings_free) struct readings readings = { 0 };
        if (run->arms[i].kind == ARM_SCOUT || run->arms[i].control != control)
            continue;
        if (!take(&readings, assessor, &run->arms[i], err))
            return false;
        weigh(&assessor->dossiers[i], footing, &readings, assessor, 1);
    }
    return true;
}

/*
 * The controls of a merged run repeat its clean arm, and would multiply its counts. So one counts
 * only where it shows something wrong that none before it did.
 */
static bool weigh_later_shards(struct assessor *assessor, struct error *err)
{
    const struct run *run = assessor->run;
    AUTO(numbering_free) struct numbering doubts = { 0 };
    size_t trials = assessor->own.clean.count;
    if (run->control_count > 0)
        dossier_note_doubts(assessor->dossiers, &doubts);
    for (size_t i = 0; i < run->control_count; i++) {
        AUTO(footing_free) struct footing footing = { 0 };
        AUTO(dossier_free) struct dossier dossier = { 0 };
        if (!take_footing(&footing, assessor, &run->controls[i].arm, run->controls[i].time, err)
            || !weigh_mutants(assessor, &footing, i + 1, err))
            return false;
        weigh(&dossier, &footing, &footing.clean, assessor, trials + 1);
        trials += footing.clean.count;
        if (dossier_note_doubts(&dossier, &doubts))
            dossier_append(assessor->dossiers, &dossier);
    }
    return true;
}

/* It leaves the list of probes open. */
static bool put_arms(struct json_writer *writer, struct assessor *assessor, struct error *err)
{
    struct dossier *all = assessor->dossiers;
    weigh(all, &assessor->own, &assessor->own.clean, assessor, 1);
    if (!weigh_mutants(assessor, &assessor->own, 0, err) || !weigh_later_shards(assessor, err))
        return false;
    for (size_t i = 1; i < assessor->run->arm_count; i++)
        dossier_append(all, &assessor->dossiers[i]);
    json_open_array(writer, "sheets");
    json_put_source(writer, NULL, buffer_span(&all->sheets));
    json_close_array(writer);
    json_open_array(writer, "probes");
    json_put_source(writer, NULL, buffer_span(&all->probes));
    return true;
}

struct alterations {
    struct json_writer *writer;
    const struct waivers *waivers;
};

static void put_alteration(void *context, const struct answer_mutant *mutant)
{
    struct json_writer *writer = ((struct alterations *)context)->writer;
    bool caught = mutant->caught_count > 0;
    json_open_object(writer, NULL);
    json_put_string(writer, "id", mutant->id);
    enum probe_state state = caught ? PROBE_CAUGHT
        : mutant->needs_judge       ? PROBE_ERROR
                                    : PROBE_MISSED;
    json_put_string(writer, "state", probe_state_name(state));
    json_put_string(writer, "kind", "answer");
    if (state == PROBE_ERROR) {
        json_put_string(writer, "reason", "only the judge could catch it, and it is not asked");
        json_put_boolean(writer, "setApart", true);
    }
    if (caught) {
        json_open_array(writer, "by");
        for (size_t i = 0; i < mutant->caught_count; i++)
            json_put_string(writer, NULL, mutant->caught_by[i]);
        json_close_array(writer);
    }
    if (state != PROBE_MISSED) {
        json_close_object(writer);
        return;
    }
    AUTO(json_reader_free) struct json_reader before = { 0 };
    AUTO(json_reader_free) struct json_reader after = { 0 };
    AUTO(buffer_free) struct buffer pointer = { 0 };
    subject_append_pointer(&pointer, mutant->call, mutant->field);
    buffer_append(&pointer, mutant->pointer);
    probe_put_change(writer, "change", mutant->call, buffer_span(&pointer),
                     json_parse(&before, mutant->before), json_parse(&after, mutant->after));
    AUTO_FREE char *tool = span_copy(buffer_span(&mutant->call->tool));
    if (waivers_find(((struct alterations *)context)->waivers, WAIVER_SURVIVOR, tool, mutant->id))
        json_put_boolean(writer, "waived", true);
    json_close_object(writer);
}

/* Goes on with the list of probes, and closes it. `transcript` is NULL where none can be altered.
 */
static void finish_probes(struct json_writer *writer, const struct scoring *scoring,
                          struct transcript *transcript, const struct varying *varying)
{
    struct answer_tally tally = { 0 };
    if (scoring->mutates && scoring->max_mutants > 0 && transcript)
        tally = answers_mutate(&(struct answer_mutation){
            .evaluation = scoring->evaluation,
            .transcript = transcript,
            .varying = varying,
            .most = scoring->max_mutants,
            .seed = scoring->seed,
            .visit = put_alteration,
            .context = &(struct alterations){ writer, &scoring->evaluation->waivers },
        });
    json_close_array(writer);
    if (tally.made < tally.possible)
        json_put_integer(writer, "unsampled", (int64_t)(tally.possible - tally.made));
}

static void put_observations(struct json_writer *writer, const struct assessor *assessor)
{
    struct sitting sittings[2];
    size_t count = 0;
    for (size_t i = 0; i < assessor->own.clean.count && count < COUNT(sittings); i++) {
        const struct reading *reading = &assessor->own.clean.items[i];
        if (reading->transcript)
            sittings[count++] = (struct sitting){ reading->transcript, &reading->paths };
    }
    observations_put(writer, "observations", sittings, count, &assessor->own.varying);
}

/* What scouts saw after one plan says nothing of another. */
static bool take_scouts(struct readings *scouts, struct evaluation *extended,
                        const struct assessor *assessor, struct error *err)
{
    const struct arm *arm = assessor->run->arms;
    while (arm < assessor->run->arms + assessor->run->arm_count && arm->kind != ARM_SCOUT)
        arm++;
    if (arm == assessor->run->arms + assessor->run->arm_count || !arm->plan
        || !plans_agree(&assessor->scoring->evaluation->steps, &assessor->sealed.steps))
        return true;
    AUTO(document_free) struct document fix = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(defects_free) struct defects defects = { 0 };
    buffer_format(&fix.text, "{\"plan\":%s}", arm->plan);
    evaluation_extend(&assessor->sealed, document_parse(&fix), &text);
    if (!evaluation_parse(extended, RUN_MANIFEST, buffer_span(&text), &defects, err))
        return error_recast(err, ERROR_INVALID);
    return readings_take(scouts, assessor->run, arm, extended, &extended->steps, err);
}

static bool put_gaps(struct json_writer *writer, struct assessor *assessor, struct error *err)
{
    const struct evaluation *evaluation = assessor->scoring->evaluation;
    AUTO(evaluation_free) struct evaluation extended = { 0 };
    AUTO(readings_free) struct readings scouts = { 0 };
    AUTO(gaps_free) struct gaps gaps = { 0 };
    if (!take_scouts(&scouts, &extended, assessor, err))
        return false;
    gaps_find(&gaps,
              &(struct gap_evidence){ evaluation, assessor->own.clean.transcripts,
                                      assessor->own.clean.ran, &assessor->own.varying,
                                      scouts.transcripts, scouts.ran });
    json_open_array(writer, "gaps");
    for (const struct gap *gap = gaps.items; gap < gaps.items + gaps.count; gap++) {
        json_open_object(writer, NULL);
        gap_put_members(writer, gap);
        if (waivers_find(&evaluation->waivers, gap_kind_name(gap->kind), gap->tool, gap->field))
            json_put_boolean(writer, "waived", true);
        json_close_object(writer);
    }
    json_close_array(writer);
    if (gaps.incomplete)
        json_put_boolean(writer, "gapsIncomplete", true);
    return true;
}

static void put_identity(struct json_writer *writer, const struct run *run)
{
    json_open_object(writer, "run");
    json_put_string(writer, "id", run->id);
    json_put_string(writer, "time", run->time);
    json_put_string(writer, "project", digest_format(&run->project).named);
    if (run->shard.count > 0) {
        json_open_object(writer, "shard");
        shard_put_members(writer, &run->shard);
        json_close_object(writer);
    }
    json_close_object(writer);
}

static bool load_sealed(struct assessor *assessor, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO_FREE char *path = run_path(assessor->run, RUN_EVALUATION);
    return evaluation_load(&assessor->sealed, path, &defects, err)
        || error_recast(err, ERROR_INVALID);
}

bool assess_run(struct json_writer *writer, const struct scoring *scoring, const struct run *run,
                struct error *err)
{
    AUTO(assessor_free)
    struct assessor assessor = { scoring, run,
                                 .dossiers = memory_new(run->arm_count, sizeof(struct dossier)) };
    struct footing *own = &assessor.own;
    if (!load_sealed(&assessor, err) || !take_footing(own, &assessor, run->arms, run->time, err))
        return false;
    put_identity(writer, run);
    if (!put_arms(writer, &assessor, err))
        return false;
    finish_probes(writer, scoring, own->clean.ran > 0 ? own->clean.transcripts : NULL,
                  &own->varying);
    if (own->clean.ran == 0)
        return true;
    put_observations(writer, &assessor);
    return put_gaps(writer, &assessor, err);
}

void assess_trace(struct json_writer *writer, const struct scoring *scoring,
                  struct transcript *transcript)
{
    if (!scoring->mutates)
        return;
    AUTO(varying_free) struct varying varying = { .wall = transcript->wall };
    varying_learn(&varying, transcript, 1, &scoring->evaluation->ignored);
    json_open_array(writer, "probes");
    finish_probes(writer, scoring, transcript, &varying);
}
