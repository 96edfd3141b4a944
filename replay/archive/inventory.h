/* A folder's ledger, read whole and checked: which traces it lists, and what became of each. */
#pragma once

#include "common/list.h"
#include "common/trace/ledger.h"

enum fate {
    FATE_HELD,
    FATE_DISCARDED, /* Its server never started. */
    FATE_PRUNED,
    FATE_WRITTEN_OFF, /* It was missing, and someone has acknowledged that. */
};

/* The `reason` of a pruning that deletes nothing. */
#define PRUNE_REASON_MISSING "missing"

struct holding {
    char *name;
    char *id;
    enum fate fate;
    bool sealed;
    bool recovered;  /* The seal is a recovery's. */
    bool superseded; /* A later trace has its name. */
    struct ledger_seal seal;
    int64_t opened;
    size_t pruned_by; /* The entry, counted from 1; or 0. */
};

enum inventory_state {
    INVENTORY_ABSENT,
    INVENTORY_INTACT,
    INVENTORY_CUT,     /* Its last line is unfinished. */
    INVENTORY_INVALID, /* It is still read to its end, so that missing traces can be named. */
};

struct inventory {
    char *path;
    enum inventory_state state;
    struct error problem;
    int64_t bytes;
    size_t torn;          /* Lines that a crash left unfinished. */
    struct digest *heads; /* Each entry's hash. */
    size_t entries;
    struct holding **holdings; /* In the order of their opening. */
    size_t count;

    void *by_id;
    void *by_name;
};

void inventory_read(struct inventory *inventory, const char *folder);
void inventory_free(struct inventory *inventory);

static inline bool inventory_is_sound(const struct inventory *inventory)
{
    return inventory->state == INVENTORY_INTACT || inventory->state == INVENTORY_CUT;
}

/* The latest trace of this name, or the one with this id; NULL for none. */
const struct holding *inventory_named(const struct inventory *inventory, const char *name);
const struct holding *inventory_find(const struct inventory *inventory, const char *id);

/* Which entry, counted from 1, had this hash; 0 for none. */
size_t inventory_place_of(const struct inventory *inventory, const struct digest *head);

/* Whether the file has another size than when it was read. */
bool inventory_is_stale(const struct inventory *inventory);
