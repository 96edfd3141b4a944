/* The mounts that guard one path: they hide it, make it read-only, or keep it in its place. */
#pragma once

#include "proxy/launch/plan.h"

/* Whether the host's files are mounted at this path; or at it or below it. */
bool cover_is_grant(const struct plan *plan, const char *path);
bool cover_holds_mount(const struct plan *plan, const char *path);

/* A guard moves with its folder. Renaming that would leave the path bare for the next run. */
void cover_pin_parents(struct plan *plan, const char *path);

/* Keeps the server from changing where a path leads, and returns that place, or NULL. */
char *cover_hold_trail(struct plan *plan, const char *path);

/* Each does nothing outside a `write` grant. */
void cover_freeze(struct plan *plan, const char *path);
void cover_freeze_through_links(struct plan *plan, const char *path);

/* A hidden folder that holds a grant is hidden around it, and takes no new entry. */
void cover_hide(struct plan *plan, const char *path);

/* The same, and under HOME too, where `state` shows the host's folder at another path. */
void cover_hide_literal(struct plan *plan, const char *path);
