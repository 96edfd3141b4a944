/* A shelf is one folder: the traces that are there, and those that its ledger says should be. */
#pragma once

#include "replay/archive/inventory.h"

struct slot {
    char *path;
    const struct inventory *inventory;
    const struct holding *holding; /* NULL for a file that no ledger lists. */
};

struct shelf {
    char *folder; /* NULL for a trace that was named by itself, whose ledger is not consulted. */
    struct inventory inventory;
    size_t first; /* Its slots. */
    size_t count;
};

/* A zeroed one is empty. */
struct shelves {
    struct shelf **items;
    size_t count;
    struct slot *slots;
    size_t slot_count;
};

/* Adds the folder, if it has traces or a ledger, and each such folder below it. */
bool shelves_add_folder(struct shelves *shelves, const char *folder, struct error *err);

/* The same for each name that is a folder. Any other names a trace, as for catalog_find. */
bool shelves_gather(struct shelves *shelves, const struct list *names, const char *trace_folder,
                    struct error *err);

/* Refuses shelves with neither a trace nor an entry. `verb` says what could not be done. */
bool shelves_require_some(const struct shelves *shelves, const char *verb, const char *place,
                          struct error *err);

/* Calls `visit` for each slot, on several workers where there are many. */
void shelves_visit(const struct shelves *shelves,
                   void (*visit)(void *context, size_t index, size_t worker), void *context);

void shelves_free(struct shelves *shelves);

/* Whether its ledger lists it, and it is not there. */
bool slot_is_missing(const struct slot *slot);

/* Whether its file has the size and the last link that its ledger sealed. It reads 32 bytes. */
bool slot_ends_as_sealed(const struct slot *slot);
