#include "replay/score/assess.h"

#include "common/clock.h"
#include "common/json/document.h"
#include "common/memory.h"
#include "replay/gaps/gaps.h"
#include "replay/mutate/answers.h"
#include "replay/score/observation.h"
#include "replay/score/probe.h"

struct assessor {
    const struct scoring *scoring;
    const struct run *run;
    struct evaluation sealed;
    struct readings clean;
    struct varying varying;
    struct buffer probes;
    struct json_writer probe_writer;
};

static void assessor_free(struct assessor *assessor)
{
    varying_free(&assessor->varying);
    readings_free(&assessor->clean);
    evaluation_free(&assessor->sealed);
    buffer_free(&assessor->probes);
}

size_t assess_trace_count(const struct run *run)
{
    size_t count = 0;
    for (const struct arm *arm = run->arms; arm < run->arms + run->arm_count; arm++)
        for (size_t i = 0; i < arm->trial_count && arm->kind != ARM_SCOUT; i++)
            count += arm->trials[i].state == TRIAL_RAN ? arm->trials[i].trace_count : 0;
    return count;
}

static void put_sheets(struct json_writer *writer, const struct readings *readings)
{
    AUTO(list_free) struct list known = { 0 };
    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *reading = &readings->items[i];
        if (reading->trial->state != TRIAL_RAN)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "arm", readings->arm->id);
        json_put_integer(writer, "trial", (int64_t)i + 1);
        json_open_array(writer, "files");
        for (size_t trace = 0; trace < reading->trial->trace_count; trace++)
            json_put_string(writer, NULL, reading->trial->traces[trace].file);
        json_close_array(writer);
        sheet_put_members(writer, &reading->sheet, &known);
        json_close_object(writer);
    }
}

static void put_arm(struct json_writer *writer, struct assessor *assessor,
                    const struct readings *readings)
{
    put_sheets(writer, readings);
    probe_put(&assessor->probe_writer, &(struct control){ &assessor->clean, &assessor->varying },
              readings, assessor->scoring->evaluation);
}

static bool take(struct readings *readings, const struct assessor *assessor, const struct arm *arm,
                 struct error *err)
{
    return readings_take(readings, assessor->run, arm, assessor->scoring->evaluation,
                         &assessor->sealed.steps, err);
}

/* One mutant at a time, so that memory does not grow with their number. */
static bool put_arms(struct json_writer *writer, struct assessor *assessor, struct error *err)
{
    const struct run *run = assessor->run;
    json_open_array(writer, "sheets");
    put_arm(writer, assessor, &assessor->clean);
    for (size_t i = 1; i < run->arm_count; i++) {
        AUTO(readings_free) struct readings readings = { 0 };
        if (run->arms[i].kind == ARM_SCOUT)
            continue;
        if (!take(&readings, assessor, &run->arms[i], err))
            return false;
        put_arm(writer, assessor, &readings);
    }
    json_close_array(writer);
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
    pointer_append_field(&pointer, mutant->call, mutant->field);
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
    for (size_t i = 0; i < assessor->clean.count && count < COUNT(sittings); i++) {
        const struct reading *reading = &assessor->clean.items[i];
        if (reading->transcript)
            sittings[count++] = (struct sitting){ reading->transcript, &reading->paths };
    }
    observations_put(writer, "observations", sittings, count, &assessor->varying);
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
              &(struct gap_evidence){ evaluation, assessor->clean.transcripts, assessor->clean.ran,
                                      &assessor->varying, scouts.transcripts, scouts.ran });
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
    AUTO(assessor_free) struct assessor assessor = { .scoring = scoring, .run = run };
    assessor.probe_writer.out = &assessor.probes;
    if (!load_sealed(&assessor, err) || !take(&assessor.clean, &assessor, &run->arms[0], err))
        return false;
    clock_parse(span_of(run->time), &assessor.varying.wall);
    if (assessor.clean.ran > 0)
        varying_learn(&assessor.varying, assessor.clean.transcripts, assessor.clean.ran,
                      &scoring->evaluation->ignored);
    put_identity(writer, run);
    if (!put_arms(writer, &assessor, err))
        return false;
    json_open_array(writer, "probes");
    json_put_source(writer, NULL, buffer_span(&assessor.probes));
    finish_probes(writer, scoring, assessor.clean.ran > 0 ? assessor.clean.transcripts : NULL,
                  &assessor.varying);
    if (assessor.clean.ran == 0)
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
