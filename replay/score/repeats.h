/* pass^k: the chance that k attempts at one case all pass, averaged over the cases. No I/O. */
#pragma once

#include "replay/score/card.h"

#define REPEATS_K_MAX ((size_t)32)

/* The chance that `k` of a case's attempts, drawn without putting back, are all among the passes.
 */
double repeats_chance(size_t passes, size_t attempts, size_t k);

/* Writes the member "passK", which docs/scoring.md describes; or null. */
void repeats_put(struct json_writer *writer, const struct card *cards, size_t count);

/* Appends that member's value as lines for people, and nothing for null. */
void repeats_append(struct buffer *out, const struct json *figures);
