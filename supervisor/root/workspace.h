/* The disposable workspace: an overlay where one can serve, and otherwise a full copy. */
#pragma once

#include "supervisor/root/sources.h"

struct workspace {
    int changes; /* The folder that takes the server's changes; -1 where there is no workspace. */
    bool copied;
    int lower; /* The real folder, under an overlay. */
    struct snapshot_entry *before;
    size_t before_count;
};

/* Returns a detached mount of it, or -1. The current folder is the attached scratch. */
int workspace_open(struct workspace *workspace, const struct launch *launch, size_t index,
                   const struct sources *sources, struct error *err);
