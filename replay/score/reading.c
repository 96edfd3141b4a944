#include "replay/score/reading.h"

#include "common/memory.h"

static size_t find_step(const struct steps *steps, const struct steps *sealed, const char *id)
{
    size_t own = steps_find(steps, span_of(id));
    size_t old = steps_find(sealed, span_of(id));
    return own < steps->count && old < sealed->count
            && steps_agree(&steps->items[own], &sealed->items[old])
        ? own
        : SLOT_NONE;
}

bool plans_agree(const struct steps *steps, const struct steps *sealed)
{
    bool same = steps->count == sealed->count;
    for (size_t i = 0; i < steps->count && same; i++)
        same = steps_agree(&steps->items[i], &sealed->items[i]);
    return same;
}

static void place_calls(struct reading *reading, const struct steps *sealed)
{
    struct transcript *transcript = reading->transcript;
    const struct trial *trial = reading->trial;
    reading->placements = memory_new(trial->step_count + 1, sizeof(struct placement));
    transcript->placements = reading->placements;
    transcript_start(transcript);
    for (size_t i = 0; i < trial->step_count; i++) {
        const struct trial_step *sent = &trial->steps[i];
        size_t step = find_step(transcript->steps, sealed, sent->id);
        if (sent->fate == STEP_SENT)
            reading->placements[transcript->placement_count++] =
                (struct placement){ step, sent->trace, sent->seq };
        else if (step != SLOT_NONE)
            transcript->stepped[step].unknown = "the step was not sent";
    }
}

static bool read_trial(struct reading *reading, const struct run *run, const struct steps *sealed,
                       struct error *err)
{
    for (size_t i = 0; i < reading->trial->trace_count; i++)
        list_take(&reading->paths, run_path(run, reading->trial->traces[i].file));
    place_calls(reading, sealed);
    return sheet_fill(&reading->sheet, &reading->paths, err);
}

bool readings_take(struct readings *readings, const struct run *run, const struct arm *arm,
                   const struct evaluation *evaluation, const struct steps *sealed,
                   struct error *err)
{
    readings->arm = arm;
    readings->items = memory_new(arm->trial_count, sizeof(struct reading));
    readings->transcripts = memory_new(arm->trial_count, sizeof(struct transcript));
    while (readings->count < arm->trial_count) {
        struct reading *reading = &readings->items[readings->count];
        reading->trial = &arm->trials[readings->count++];
        if (reading->trial->state != TRIAL_RAN)
            continue;
        reading->transcript = &readings->transcripts[readings->ran++];
        *reading->transcript =
            (struct transcript){ .steps = &evaluation->steps, .keeps_all = true };
        reading->sheet = (struct sheet){ .evaluation = evaluation,
                                         .transcript = reading->transcript,
                                         .inspects = arm->kind == ARM_CLEAN };
        if (!read_trial(reading, run, sealed, err))
            return false;
    }
    return true;
}

void readings_free(struct readings *readings)
{
    for (size_t i = 0; i < readings->count; i++) {
        sheet_free(&readings->items[i].sheet);
        list_free(&readings->items[i].paths);
        free(readings->items[i].placements);
    }
    for (size_t i = 0; i < readings->ran; i++)
        transcript_free(&readings->transcripts[i]);
    free(readings->items);
    free(readings->transcripts);
}
