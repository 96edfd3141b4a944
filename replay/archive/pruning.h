/* Retires a folder's old traces, each after an entry in its ledger. */
#pragma once

#include "replay/archive/shelf.h"

#define PRUNING_NO_LIMIT INT64_MAX

struct retiree {
    const struct slot *slot;
    int64_t last;       /* The wall time of its last record. */
    int64_t bytes;      /* With its signature. */
    const char *reason; /* Set once it is chosen. */
    char *problem;      /* Why it was left alone, where that is a fault. */
    bool live;
};

/* Set the first four, and zero the rest. */
struct pruning {
    int64_t before;    /* What ended earlier goes; 0 for nothing. */
    int64_t bytes_max; /* Or PRUNING_NO_LIMIT. */
    bool writes_off;   /* Missing traces are noted as lost. */
    bool dry_run;

    struct shelves shelves;
    struct list notices;      /* Of recoveries. */
    struct retiree *retirees; /* One for each trace that the ledger lists, the oldest first. */
    size_t count;
    size_t unlisted;
    int64_t bytes_left;
};

/* It recovers first. Only files that are what the folder's own ledger says are ever deleted. */
bool pruning_run(struct pruning *pruning, const char *folder, struct error *err);
void pruning_free(struct pruning *pruning);

/* Reads a size such as 500M, 2 GiB or 1.5GB. */
bool pruning_parse_size(struct span text, int64_t *bytes, struct error *err);
