/*
 * A standing: as much of a score as a later one is compared with. It holds no time and no path of
 * the workspace, so it is fit to commit. docs/tracking.md gives its members.
 */
#pragma once

#include "replay/score/score.h"

#define STANDING_FORMAT 1

/* A built-in rule goes by this and its id, apart from the oracles. */
#define STANDING_RULE_PREFIX "rule:"

/* With `anonymous`, a run's trials are not told from those of another run. */
void standing_make(struct document *standing, const struct score *score, bool anonymous);
