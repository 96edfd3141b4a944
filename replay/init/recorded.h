/* A draft from the calls in a trace. Nothing is run. */
#pragma once

#include "replay/init/plan.h"

/*
 * Makes steps and oracles of the calls whose tools match a pattern in `wanted`, or of all where
 * it is empty. `transcript` has kept all its calls, and its subjects are left as they were.
 */
void init_plan_from_calls(struct init_plan *plan, struct transcript *transcript,
                          const struct list *wanted);
