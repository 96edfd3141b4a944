/* The transcripts that a folder holds already, so that none is imported twice. */
#pragma once

#include "common/digest.h"

struct holding_key {
    struct digest transcript;
    struct digest settings;
};

enum holding_state {
    HOLDING_ABSENT,
    HOLDING_SAME,
    HOLDING_DIFFERENT, /* It is there, but was read with other settings. */
};

/* Set `lock` to -1, and zero the rest. */
struct holdings {
    int lock;
    void *stored;
    void *met;
};

/* Makes the folder, waits until no other import is at work in it, and reads its traces. */
bool holdings_open(struct holdings *holdings, const char *folder, struct error *err);

/* The same transcript may be several attempts of one file. This gives each a digest of its own. */
struct digest holdings_tell_apart(struct holdings *holdings, struct digest content);
void holdings_next_file(struct holdings *holdings);

enum holding_state holdings_find(const struct holdings *holdings, const struct holding_key *key);
void holdings_add(struct holdings *holdings, const struct holding_key *key);
void holdings_free(struct holdings *holdings);
