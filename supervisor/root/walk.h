/* A depth-first walk by descriptors, which follows no link. */
#pragma once

#include "common/buffer.h"

#include <sys/stat.h>

#define WALK_DEPTH_MAX 256

struct walk_entry {
    int folder;
    const char *name;
    const char *path; /* The walk's own path, and then from the top. Valid until walk_into. */
    struct stat status;
};

struct walk {
    /* Returns false to end the walk. It calls walk_into for the folders that it wants entered. */
    bool (*visit)(struct walk *walk, const struct walk_entry *entry);
    void *context;

    struct buffer path;
    size_t depth;
    size_t visited;
};

/* Visits what a folder holds. False, with the cause in errno, if that or a visit fails. */
bool walk_into(struct walk *walk, int parent, const char *name);

void walk_free(struct walk *walk);
