/* The trials of one arm of a run, each read into a transcript and marked by the oracles. */
#pragma once

#include "replay/run/run.h"
#include "replay/score/sheet.h"

/* Only a trial that ran has anything but `trial`. */
struct reading {
    const struct trial *trial;
    struct list paths;
    struct placement *placements;
    struct transcript *transcript;
    struct sheet sheet;
};

/* A zeroed one is empty. */
struct readings {
    const struct arm *arm;
    struct reading *items;
    size_t count;
    struct transcript *transcripts; /* Of those that ran. */
    size_t ran;
};

/*
 * `sealed` has the steps that the arm was run with. A step of `evaluation` that equals one of those
 * gets the call that the manifest names; any other is looked for as in any trace.
 */
bool readings_take(struct readings *readings, const struct run *run, const struct arm *arm,
                   const struct evaluation *evaluation, const struct steps *sealed,
                   struct error *err);

void readings_free(struct readings *readings);

/* Whether a plan is still the one that a run was made with. */
bool plans_agree(const struct steps *steps, const struct steps *sealed);
