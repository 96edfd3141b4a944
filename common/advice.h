/* Which grant would cure a refusal, and which grants are never offered. Strings are the caller's.
 */
#pragma once

#include "common/list.h"
#include "common/sandbox/places.h"

/* As place_is_too_broad, for the user's own home. */
bool advice_is_too_broad_here(const char *path);

/* By stat, because the proxy's own filter does not let it call access. */
bool advice_exists(const char *path);

/* Whether the host has it as a file or folder, in a place where the sandbox has none of its own. */
bool advice_is_grantable(const char *path);

/*
 * What to grant so that `target` can be written: itself, or the nearest folder that exists. NULL
 * where none would do. If that is because the folder is too broad, `*unmade` is what to make in it.
 */
char *advice_for_write(struct span target, char **unmade);

/* The outermost folder called `name` that holds the path, or else the path. */
char *advice_tree_of(const char *path, const char *name);

/* Adds to a list that keeps only its latest items. Gives the item, or NULL if it had it. */
const char *advice_remember(struct list *list, struct span text);

/* Notes the address that stands in for a name inside the sandbox. */
void advice_note_stand_in(struct list *stand_ins, struct span address, struct span name);

/* The entry of `hosts` for a name or a HOST:PORT, never a pattern; or NULL. */
char *advice_for_host(const struct list *stand_ins, struct span target);
