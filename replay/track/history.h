/* history.jsonl: a line of figures for each run of an evaluation. docs/tracking.md describes it. */
#pragma once

#include "replay/score/score.h"

#define HISTORY_FILE "history.jsonl"
#define HISTORY_FORMAT 1
#define HISTORY_BYTES_MAX (256 * MIB)

/* Appends the line for a score of one run. Without `follows`, a link at the path is refused. */
bool history_append(const struct score *score, const char *path, bool follows, struct error *err);

/* A zeroed one is empty. */
struct history {
    struct document *entries; /* The oldest first. */
    size_t count;
    size_t total;   /* With the earlier ones that were left out. */
    size_t skipped; /* Lines that are no entry, such as one torn by a crash. */
};

/* Keeps the `last` latest entries. Lines may be in any order, as after a merge, or repeated. */
bool history_read(struct history *history, const char *path, size_t last, struct error *err);
void history_free(struct history *history);
