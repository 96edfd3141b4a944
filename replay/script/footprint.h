/*
 * What a server did, as a set that can be compared with another run's: without order, repeats and
 * what a runtime does by itself, and with paths in the workspace made relative to it.
 */
#pragma once

#include "replay/calls/effects.h"

/* A larger set is incomplete. */
#define FOOTPRINT_BYTES_MAX (8 * MIB)

/* What both runs of a comparison leave out. */
struct omissions {
    struct list targets; /* Patterns. */
    struct list live; /* The `write` paths of either run, whose changed files are not compared. */
};

struct footprint_rules {
    char *workspace;
    struct omissions *omitted;
};

/* Set `rules`, and zero the rest. */
struct footprint {
    const struct footprint_rules *rules;
    void *marks;
    size_t bytes;
    const char *incomplete; /* Why, or NULL. */
};

enum occasion {
    OCCASION_CALL,
    OCCASION_OUTSIDE, /* What is read with permission is then the server loading itself. */
    OCCASION_EITHER,  /* A call that came while the server was starting. All of it is shared. */
};

void footprint_add_effects(struct footprint *footprint, const struct effects *effects,
                           enum occasion occasion);
void footprint_add_change(struct footprint *footprint, const struct json *record);

/*
 * Writes an object: `sure`, a sorted list; `shared`, a sorted list of what may have been another
 * call's; and perhaps `incomplete`.
 */
void footprint_put(const struct footprint *footprint, struct json_writer *writer, const char *key);
void footprint_free(struct footprint *footprint);
