/* Files that the host runs with all the user's rights, and the search for new ones after a run. */
#pragma once

#include "proxy/launch/plan.h"

/* The names under which git, a shell or an MCP client finds them. It ends with NULL. */
extern const char *const planted_names[];

bool planted_is_name(const char *name);

/* Notes one that is there at the launch, so that it is not reported. */
void planted_note_existing(struct plan *plan, const char *path);

/*
 * Adds those in `write` grants that are new. Returns a folder that it could not search, for the
 * caller to free; or NULL.
 */
char *planted_find(const struct plan *plan, struct list *planted);
