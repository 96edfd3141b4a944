/*
 * Ids from earlier answers, for the calls that need one. Only plain words with a digit are kept:
 * a server must not get to choose a path, host or command and then pass it off as asked for.
 */
#pragma once

#include "common/span.h"

#define RECALL_IDS_MAX ((size_t)64)
#define RECALL_WORD_MAX ((size_t)48)

/* A zeroed one is empty. */
struct recall {
    struct recalled {
        char key[RECALL_WORD_MAX + 1];
        char value[RECALL_WORD_MAX + 1];
    } ids[RECALL_IDS_MAX];
    size_t count; /* Ever noted. The oldest make way. */
};

/* Notes each `key: value`, `key=value` or JSON member whose key names an id. */
void recall_note(struct recall *recall, struct span answer);

/* The latest id under this name, or else under any if the name asks for an id; or NULL. */
const char *recall_find(const struct recall *recall, struct span name);
