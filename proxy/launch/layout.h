/* The ways of installing code that bellglass knows, and the least that each needs to run. */
#pragma once

#include "proxy/launch/plan.h"

/* The venv that holds this program, for the caller to free; or NULL. The program may be a link. */
char *layout_venv_of(const char *program);

/*
 * Grants the installed tree that a file belongs to: a runtime, a venv, conda or node_modules.
 * False if it is in none. The path has no link.
 */
bool layout_grant_installed(struct plan *plan, const char *file);

/* The nearest folder above the path that has a package's manifest, for the caller to free. */
char *layout_package_of(const struct plan *plan, const char *path);

/* Grants the package that a script belongs to, or the script alone. */
void layout_grant_package(struct plan *plan, const char *script);

/* Grants each node_modules that Node would search from this file. */
void layout_grant_node_modules(struct plan *plan, const char *file);

/* Grants what `pip install --user` has installed. */
void layout_grant_user_site(struct plan *plan);
