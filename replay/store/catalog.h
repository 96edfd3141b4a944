/* Finding traces: in folders, and by the names that people give them. */
#pragma once

#include "common/error.h"
#include "common/json/value.h"
#include "common/list.h"
#include "common/workers.h"
#include "replay/calls/spool.h"

/* `header` is NULL where it cannot be read, and `problem` then says why. */
struct catalog_glance {
    const char *path;
    const struct json *header;
    bool has_journal;
    struct error problem;
};

/* What a trace's header says of it. */
struct catalog_entry {
    char *path;
    char *id;     /* The file's name where the header cannot be read. */
    int64_t wall; /* The time of the last change where the header cannot be read. */
    int64_t changed;
    size_t worker; /* With the next two, where its description is. */
    uint64_t start;
    size_t size;
};

/* Zero it, but for `describe` if that is wanted. It runs on any thread, once for each trace. */
struct catalog {
    void (*describe)(struct buffer *out, const struct catalog_glance *trace);
    struct spool descriptions[WORKERS_MAX];
    struct catalog_entry *entries; /* The oldest first. */
    size_t count;
};

/* The folder that a flag names, or else the default one. The caller frees it. */
char *catalog_folder(const char *named);

/* Adds the path of each trace below a folder, and if wanted of each part of a ledger. */
bool catalog_scan(const char *folder, bool with_ledgers, struct list *paths, struct error *err);

/* Whether a name that the user gave stands for a folder. */
bool catalog_names_folder(const char *name);

/* Reads the header of each trace below a folder. One that does not exist holds none. */
bool catalog_read(struct catalog *catalog, const char *folder, struct error *err);
void catalog_append_description(const struct catalog *catalog, size_t index, struct buffer *out);
void catalog_free(struct catalog *catalog);

/* Adds the trace that a path, `latest` or part of an id names. `folder` is as for catalog_folder.
 */
bool catalog_find(const char *name, const char *folder, struct list *paths, struct error *err);

/* The same for each name, where a folder stands for all the traces below it. */
bool catalog_gather(const struct list *names, const char *folder, struct list *paths,
                    struct error *err);
