/* Where traces live, and how a new one gets a name that no other has. */
#pragma once

#include "common/trace/format.h"

struct trace_files {
    char id[TRACE_ID_SIZE + 1];
    char *path; /* Absolute. */
    char *journal_path;
    int journal_fd;
};

/* $XDG_STATE_HOME/bellglass/traces, for the caller to free. */
char *trace_default_folder(void);

/*
 * Takes a name by creating its journal, empty and locked: `file`, a numbered name where that is
 * taken, or else the new id in `folder`. Both may be NULL. Missing folders are made.
 */
bool trace_files_claim(struct trace_files *files, const char *file, const char *folder,
                       int64_t wall, struct error *err);

/* Creates the trace itself, and gives its descriptor or -1. */
int trace_files_create(const struct trace_files *files, struct error *err);

/* False only where it is certain that nothing is writing the trace, or recovering it. */
bool trace_may_be_live(const char *path);
