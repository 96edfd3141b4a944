/* Finds a program as the user's shell would, but without running anything. */
#pragma once

#include "common/list.h"

/* Adds the absolute folders of PATH, then the system's. */
void search_folders(struct list *folders);

/*
 * The program of this name on PATH, for the caller to free; or NULL. In place of a pyenv shim, it
 * gives the program that the shim would run from `cwd`.
 */
char *search_program(const char *name, const char *cwd);

/* The same for a path: a copy of it, unless it is a shim. */
char *search_past_shim(const char *path, const char *cwd);

bool search_is_executable(const char *path);

/* Adds the paths below `folder` that match. The folder's own name is not a pattern. */
void search_below(const char *folder, const char *pattern, struct list *paths);
