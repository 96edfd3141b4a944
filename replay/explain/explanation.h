/* All that kept a score from PASS, each with its definition and the trace's own records. */
#pragma once

#include "replay/score/score.h"

/* Past this many, items are only counted. */
#define EXPLANATION_ITEMS_MAX ((size_t)200)

/*
 * Makes {"verdict", "summary", "items", "more"}. `only` is a `*` pattern for the ids of oracles,
 * rules and mutants, or NULL for all.
 */
void explanation_make(struct document *explanation, const struct score *score, const char *only);

/* Appends it for people. */
void explanation_append(struct buffer *out, const struct score *score,
                        const struct json *explanation);
