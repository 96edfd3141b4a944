/* Asks models for the answers that a file of outputs lacks, and appends each as it comes. */
#pragma once

#include "replay/model/client.h"
#include "replay/select/outputs.h"

#define FULFIL_REPEATS_MAX 100

struct entrant {
    char *name; /* In the outputs. */
    struct model model;
    struct fingerprint settings;
};

/* Set `repeats` and add the entrants, and zero the rest. */
struct fulfilment {
    struct entrant *entrants;
    size_t count;
    size_t repeats;

    size_t unanswered; /* Set by fulfil_run, with the last cause where it is not 0. */
    struct error cause;
};

/* Takes a command line's [NAME=]MODEL. */
bool fulfil_add(struct fulfilment *fulfilment, const char *word, struct error *err);

/* Reads the file afresh. Only answers with the settings of the entrants count as theirs. */
void fulfil_read(const struct fulfilment *fulfilment, struct outputs *outputs, const char *path,
                 struct defects *defects);

/* A provider's error is an output. False only where the work could not start, or be saved. */
bool fulfil_run(struct fulfilment *fulfilment, const struct cases *cases, const char *path,
                struct defects *defects, struct error *err);

void fulfil_free(struct fulfilment *fulfilment);
