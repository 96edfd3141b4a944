/* Which parts of one trace's recorded grants its server used, folded into a few paths. */
#pragma once

#include "replay/calls/scan.h"

#define LEARN_GRANTS_MAX ((size_t)1000)

struct used_grant {
    char *root;
    bool is_write;
    struct list reads; /* Of both, no item holds another. */
    struct list writes;
};

struct used_paths {
    struct used_grant *grants;
    size_t count;
    bool has_more;   /* Than LEARN_GRANTS_MAX. */
    char *workspace; /* NULL where it was empty. */
    char *state;
    bool workspace_is_copy;
    bool workspace_used;
    bool state_used;
    char *last; /* The path of the previous use, which most repeat. */
    bool last_wrote;
};

/* Reads the recorded grants into a zeroed one. */
void used_paths_start(struct used_paths *used, const struct scan *scan);

/* An allowed use of a path as the server named it. What no recorded grant covers earns nothing. */
void used_paths_note(struct used_paths *used, const char *path, bool writes);

/* A rename or a link, which works only inside one grant. */
void used_paths_note_move(struct used_paths *used, const char *from, const char *to);

/*
 * A word that may name a path: a server that only tests for a path leaves no record of it. A folder
 * that need only exist does so on the way to any grant inside it.
 */
void used_paths_note_word(struct used_paths *used, const char *word, bool need_only_exist);

/* For a trace that does not show all that its server did. */
void used_paths_keep_all(struct used_paths *used);

/* Adds the grants that these uses need. */
void used_paths_finish(struct used_paths *used, struct list *reads, struct list *writes);

void used_paths_free(struct used_paths *used);
