/*
 * `npx PKG` and `uvx PKG`. The package is fetched once, in sandboxes that reach only the registry,
 * and from then on runs offline from a read-only folder of its own.
 */
#pragma once

#include "common/json/writer.h"
#include "common/policy/policy.h"

/* A zeroed one stands for a command that is no package. */
struct package {
    char *program;
    struct list arguments;

    /* These are NULL for a package that the workspace itself has installed. */
    const char *manager;
    char *folder;
    char *name;
    char *version;
    char *integrity;
    int hold; /* A lock on the folder, or 0. */
};

struct package_options {
    bool refresh;

    /* For the traces of the fetch. Both may be NULL. */
    const char *trace_folder;
    const char *key_file;
};

/* Fills in the package if the policy's command is a runner of one, and fetches it if need be. */
bool package_prepare(struct package *package, const struct policy *policy,
                     struct package_options options, struct error *err);

/* Writes nothing unless a package was fetched. */
void package_write(const struct package *package, struct json_writer *writer, const char *key);

void package_free(struct package *package);

/* $XDG_CACHE_HOME/bellglass, without links, for the caller to free. */
char *package_cache_folder(void);
