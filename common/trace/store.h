/* Where traces live, and how a new one gets a name that no other has. */
#pragma once

#include "common/trace/format.h"

struct trace_files {
    char id[TRACE_ID_SIZE + 1];
    char *path; /* Absolute. */
    char *journal_path;
    int fd;
    int journal_fd;
};

/* $XDG_STATE_HOME/bellglass/traces, for the caller to free. */
char *trace_default_folder(void);

/*
 * Creates an empty trace and journal: at `file`, under a numbered name where that is taken, or
 * else in `folder` under the new id. Both may be NULL. Missing folders are made.
 */
bool trace_files_create(struct trace_files *files, const char *file, const char *folder,
                        int64_t wall, struct error *err);

/* False only where it is certain that nothing is writing the trace, or recovering it. */
bool trace_may_be_live(const char *path);
