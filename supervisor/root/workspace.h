/* The disposable workspace: an overlay where one can serve, and otherwise a full copy. */
#pragma once

#include "supervisor/root/sources.h"

/* The workspace itself, or a `write` grant of a disposable launch. */
struct workspace {
    const struct mount *mount;
    int changes; /* The folder that takes the server's changes. */
    bool copied;
    bool stiff;   /* An overlay was mounted, and cannot remove the folders that it starts with. */
    bool is_file; /* Then that folder holds its copy alone, under its own name. */
    int lower;    /* The real folder, under an overlay. */
    struct snapshot_entry *before;
    size_t before_count;
};

struct workspaces {
    struct workspace *items;
    size_t count;
    int64_t traits; /* Each workspace_trait that one of them has. */
};

/* Adds one, and returns a detached mount of it, or -1. The current folder is the scratch. */
int workspace_open(struct workspaces *all, const struct launch *launch, size_t index,
                   const struct sources *sources, struct error *err);
