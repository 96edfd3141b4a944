/*
 * Grants what a program or a script needs in order to run, by following links and #! lines.
 * Those may be a stranger's, so they can lead only to the layouts of layout.h.
 */
#pragma once

#include "proxy/launch/plan.h"

/* Both take an absolute path that the user named. False if it cannot be shown to the server. */
bool runtime_grant_program(struct plan *plan, const char *path, struct error *err);
bool runtime_grant_script(struct plan *plan, const char *path, struct error *err);

/* For uv, which chooses among them: the python3 on PATH, and those that uv has installed. */
void runtime_grant_pythons(struct plan *plan);

/* Such as node, python3.12 or sh. */
bool runtime_is_interpreter(const char *name);

/* "node" or "python3" for a file with their kind of name, and otherwise NULL. */
const char *runtime_for_script(const char *path);

/* The same, but NULL too for a file that the kernel can start by itself. */
const char *runtime_to_start(const char *file);
