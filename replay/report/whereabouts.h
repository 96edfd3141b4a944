/* Where a card's trace or run is now, and whether it still is what was scored. */
#pragma once

#include "replay/run/run.h"
#include "replay/score/card.h"

/* The traces beside a stored score, listed at first need. Set `score`, and zero the rest. */
struct neighbours {
    const char *score; /* Its folder; NULL for a score that was just made. */
    bool listed;
    struct list paths;
    struct list ids;
};

/* A zeroed one is empty. */
struct whereabouts {
    char *path;     /* NULL where it was not found. */
    char *problem;  /* NULL unless it was altered or cannot be read. */
    struct run run; /* Open, where it is a sound run. */
};

void whereabouts_find(struct whereabouts *source, const struct card *card,
                      struct neighbours *neighbours);

void whereabouts_free(struct whereabouts *source);
void neighbours_free(struct neighbours *neighbours);
