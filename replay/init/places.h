/* Real files and folders of the project, for made-up arguments to name. */
#pragma once

#include "replay/init/entry.h"
#include "replay/init/plan.h"

/*
 * Looks in the first folder of the project that the command names, and else in the root. Paths
 * start at the folder that was looked in. `own` is the evaluation's, whose content will change.
 */
struct init_places init_find_places(const struct init_entry *entry, const char *own);

void init_places_free(struct init_places *places);
