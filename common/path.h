/* Paths as text, and the few places that bellglass must find. Returned strings are the caller's. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/list.h"

/* Whether `path` is `folder` or lies below it. Both are absolute and tidy. */
bool path_within(struct span path, const char *folder);
bool path_within_any(const struct list *folders, const char *path);

/* Appends an absolute path without its empty, `.` and `..` parts. No link is looked at. */
void path_tidy(struct span path, struct buffer *out);

/* `name` where it is absolute, otherwise `name` below `folder`. */
char *path_join(const char *folder, const char *name);

/* The same, and a leading `~/` stands for the user's home. */
char *path_expand(const char *folder, const char *name);

/* Like realpath for an absolute path, but the part that does not exist stays as written. */
char *path_resolve_existing(const char *path);

char *path_parent(const char *path);
const char *path_name(const char *path);

bool path_is_folder(const char *path);
bool path_is_file(const char *path);

/* Whether folder/name exists, be it only as a link. */
bool path_has_entry(const char *folder, const char *name);

/* $HOME, or the account's home where that is unset. */
const char *path_home(void);

/* bellglass's folder under an XDG variable, such as ("XDG_STATE_HOME", ".local/state"). */
char *path_xdg(const char *variable, const char *fallback);

/* Finds one of bellglass's programs beside the running one or in libexec, never through PATH. */
char *path_program(const char *name, struct error *err);

/* Finds a script below the running copy's share/bellglass. NULL if that copy is not installed. */
char *path_installed_script(const char *name);
