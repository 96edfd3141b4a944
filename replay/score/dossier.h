/* What a card says of one arm of a run, until its turn comes to be written. It does no I/O. */
#pragma once

#include "common/numbering.h"
#include "replay/score/probe.h"

/* Elements of the card's `sheets` and `probes`, with commas between. A zeroed one is empty. */
struct dossier {
    struct buffer sheets;
    struct buffer probes;
};

/* The trials are numbered from `first_trial`. */
void dossier_make(struct dossier *dossier, const struct control *control,
                  const struct readings *readings, const struct evaluation *evaluation,
                  size_t first_trial);

/* Adds whatever in it could lower a verdict to `doubts`, and returns whether any of that is new. */
bool dossier_note_doubts(const struct dossier *dossier, struct numbering *doubts);

void dossier_append(struct dossier *dossier, const struct dossier *more);
void dossier_free(struct dossier *dossier);
