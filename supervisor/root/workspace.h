/* The disposable workspace: an overlay where one can serve, and otherwise a full copy. */
#pragma once

#include "common/buffer.h"
#include "supervisor/root/sources.h"

/* The entries of the folder that takes the server's changes, each as a hash of its state. */
struct snapshot {
    uint64_t *hashes;
    size_t count;
};

struct workspace {
    int changes; /* That folder; -1 where there is no workspace. */
    bool copied;
    struct snapshot before;
};

/* Returns a detached mount of it, or -1. The current folder is the attached scratch. */
int workspace_open(struct workspace *workspace, const struct launch *launch, size_t index,
                   const struct sources *sources, struct error *err);

/* Counts the entries that were made, changed or removed, and names one that is still there. */
size_t workspace_count_changes(const struct workspace *workspace, struct buffer *example);
