/* The steps of plan_make, and what they share. */
#pragma once

#include "proxy/launch/plan.h"

/* system.c: /usr, /etc, /dev, /proc and the private folders. */
void plan_system(struct plan *plan);
/* grants.c: `read`, `write` and `state`. */
bool plan_grants(struct plan *plan, struct error *err);
bool plan_check_grant(const char *path, struct error *err);
/* workspace.c */
bool plan_workspace(struct plan *plan, struct error *err);
/* patch.c: makes the workspace a copy, whatever is granted, so that all of the patch shows. */
bool plan_patch(struct plan *plan, const char *workspace, struct error *err);
/* git.c: a worktree's repository, and the user's name where the server may commit. */
void plan_git(struct plan *plan);
/* command.c: the program and its arguments, with what they need to run. */
bool plan_command(struct plan *plan, struct error *err);
/* guards.c: what is hidden or frozen inside all that. */
bool plan_guards(struct plan *plan, struct error *err);
/* guards_named.c: the last part of that. */
bool plan_guards_by_name(struct plan *plan, struct error *err);
/* bridge.c */
bool plan_bridge(struct plan *plan, struct error *err);
/* decoys.c */
bool plan_decoys(struct plan *plan, struct error *err);
/* environment.c */
void plan_environment(struct plan *plan);

/* Adds a read-only grant, unless the server sees the path already or it is too broad to infer. */
void plan_infer(struct plan *plan, const char *path, const char *why, bool may_hold_secrets);

/* The mount of the host's files that shows this path, or NULL. */
const struct mount *plan_source_of(const struct plan *plan, const char *path);

/* Whether the path lies inside a `write` grant, and is not itself a grant. */
bool plan_is_live(const struct plan *plan, const char *path);

/* Whether a server, in this run or an earlier one, could have changed what is at this path. */
bool plan_is_writable(const struct plan *plan, const char *path);

/* The plain file of the patch that the server finds at this path, or NULL. The caller frees it. */
char *plan_patched(const struct plan *plan, const char *path);

/* The same, but where the patch has nothing, the path itself. */
char *plan_view(const struct plan *plan, const char *path);

/* Whether the server finds a plain file at this path, once that is granted. */
bool plan_has_file(const struct plan *plan, const char *path);

/* As place_is_too_broad has it. */
bool plan_is_too_broad(const struct plan *plan, const char *path);

/* Adds to `hidden`, and tells whether that has exactly this path. */
void plan_note_hidden(struct plan *plan, const char *path);
bool plan_hides(const struct plan *plan, const char *path);
