/*
 * The edits that wrap an entry, and their exact inverse. A wrapped entry holds all that it takes to
 * restore it, so nothing depends on a backup, and the rest of the file may change meanwhile.
 */
#pragma once

#include "replay/wrap/config.h"

struct wrapping {
    const char *program;
    const char *policy;
    const struct list *flags; /* More of `run`. */
    const char *search_path;  /* A PATH to add to the entry's `env`, or NULL. */
};

/* Adds edits to the config's editor. The entry's `args` and `env` have the right types. */
void rewrite_wrap(struct client_config *config, const struct entry *entry,
                  const struct wrapping *wrapping);

/* Appends the file with the wrapped entries at these places restored. */
bool rewrite_unwrap(struct client_config *config, const struct list *places, struct buffer *out,
                    struct error *err);
