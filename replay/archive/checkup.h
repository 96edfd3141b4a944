/* Reads one trace to its end, and holds it against its signature and its ledger. */
#pragma once

#include "common/cli/command.h"
#include "common/sign/key.h"
#include "replay/archive/shelf.h"

enum standing {
    STANDING_INTACT,
    STANDING_UNCLOSED,
    STANDING_CUT,
    STANDING_RECOVERED,
    STANDING_INVALID,
    STANDING_MISSING,
    STANDING_EXTRA,
    STANDING_COUNT,
};

enum signing {
    SIGNING_NONE,
    SIGNING_NOT_CHECKED,
    SIGNING_INVALID,
    SIGNING_VALID,
};

struct checkup {
    enum standing standing;
    char *problem; /* NULL for an intact trace. */
    char *remedy;  /* May be NULL. */
    int cause;     /* The errno of a read that failed, or 0. */
    bool live;
    bool has_left;   /* It was pruned or discarded meanwhile, and nothing else is set. */
    int64_t records; /* In frames. */
    int64_t journal_records;
    int64_t recovered_records;
    int64_t gaps;
    int64_t bytes; /* Verified ones. With none, there is no digest. */
    struct digest digest;
    int64_t latest; /* The wall time. */
    enum signing signing;
    char *comment; /* A valid signature's. */
};

#define CHECKUP_NOT_AS_SEALED "it is not the trace that its ledger sealed: it was cut, or replaced"

/* `key` may be NULL. Several threads may call it at once. */
void checkup_make(struct checkup *checkup, const struct slot *slot, const struct public_key *key);
void checkup_free(struct checkup *checkup);

/* A checkup for each slot. Servers may start and end meanwhile, and traces may be pruned. */
struct checkup *checkup_all(const struct shelves *shelves, const struct public_key *key);

const char *standing_name(enum standing standing);
enum exit_status standing_status(enum standing standing);
