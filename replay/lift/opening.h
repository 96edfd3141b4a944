/*
 * What comes before the first attempt: the build, and one start of each server. A server that
 * cannot start would make its arm a second baseline, at the price of every attempt.
 */
#pragma once

#include "replay/eval/errand.h"
#include "replay/eval/pool.h"

/* Makes the errand's `patch`, and adds the paths of the servers' traces. */
bool opening_perform(struct errand *errand, struct pool *pool, struct list *traces,
                     struct error *err);
