/* The folder that `serve` offers: its evaluations and runs, and the names that a client gives them.
 */
#pragma once

#include "common/error.h"
#include "common/list.h"

/* Of the runs that were made in scratch space, the latest are kept. */
#define SHELF_SCRATCH_RUNS 16

struct scratch_run {
    char *suite;
    char *home; /* The folder that holds its runs/. */
};

/* A zeroed one is closed. Paths are absolute and free of links. */
struct shelf {
    char *folder;
    char *scratch; /* Made when it is first needed. */
    struct scratch_run runs[SHELF_SCRATCH_RUNS];
    size_t run_count;
};

bool shelf_open(struct shelf *shelf, const char *folder, struct error *err);

/* Removes the scratch space. */
void shelf_close(struct shelf *shelf);

/* Adds each folder that holds an evaluation.json, in order. False where a bound cut the search. */
bool shelf_list_suites(const struct shelf *shelf, struct list *folders);

/* The following give a path for the caller to free, or NULL with an error. */

/* A path from the shelf's folder, which need not exist, and which no link or `..` leads out of. */
char *shelf_resolve(const struct shelf *shelf, const char *name, struct error *err);

/* The same for a file of a suite. */
char *shelf_resolve_in(const struct shelf *shelf, const char *suite, const char *name,
                       struct error *err);

/* `name` may be NULL where there is only one. */
char *shelf_find_suite(const struct shelf *shelf, const char *name, struct error *err);

/* By its id or a part of it, or as `latest`, which NULL means too. */
char *shelf_find_run(const struct shelf *shelf, const char *suite, const char *name,
                     struct error *err);

/* A new folder in scratch space, for one more run of a suite. It remains the shelf's. */
const char *shelf_add_scratch(struct shelf *shelf, const char *suite, struct error *err);

/* Adds the paths of a suite's runs, those in scratch space too, the oldest first. */
void shelf_list_runs(const struct shelf *shelf, const char *suite, struct list *runs);

/* What a client calls a path. */
const char *shelf_name(const struct shelf *shelf, const char *path);

bool shelf_holds(const struct shelf *shelf, const char *path);
