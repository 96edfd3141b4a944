/* The mutants that an evaluation declares, and those that it has made from its sources. */
#pragma once

#include "replay/setup/setup.h"

/* Reads `mutants` and `mutate`. What is wrong becomes defects. */
void mutants_read(struct setup *setup);

/* Draws automatic ones from the mutable files. Files that give none get a notice. */
bool mutants_draw(struct setup *setup, struct mutants *drawn, struct error *err);

/* Writes the mutated file into a patch, unless that has the file already. */
bool mutant_write(const struct mutant *mutant, const char *root, const char *patch,
                  struct error *err);

void mutants_free(struct mutants *mutants);
