/* Where wrapped servers' files live, and which paths no command grants on its own. */
#pragma once

#include "common/list.h"

/* These strings are the caller's. */

/* $XDG_CONFIG_HOME/bellglass/servers. */
char *places_policies(void);

/* The policy there whose interfaceId this is, whether or not it exists; NULL for an unfit id. */
char *places_policy_of(const char *id);

/* A folder in $XDG_STATE_HOME/bellglass, such as "backups". */
char *places_state(const char *name);

/* A wrapped server's folder `part`, which is "home" or "work". */
char *places_of_server(const char *id, const char *part);

/* Whether the usual rules hide a file or folder with this name. */
bool places_is_secret_name(struct span name);

/* Whether it lies among bellglass's policies, keys, traces, backups or packages. */
bool places_is_own(const char *path);

/* Why only the user may grant this real path, such as "is too broad"; or NULL. */
const char *places_objection(const char *path);

/* Whether any of the `*` patterns, which end with NULL, matches. */
bool places_match(struct span text, const char *const *patterns);

/* What follows the = of an option, or else the whole word. Either may name a path. */
const char *places_past_option(const char *word);
