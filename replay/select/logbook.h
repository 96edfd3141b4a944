/* The file of outputs while it grows: one writer at a time, and whole lines only. */
#pragma once

#include "replay/model/client.h"
#include "replay/select/outputs.h"

struct logbook {
    const char *path;
    int fd;
    bool lacks_line_end;
};

/*
 * Makes the file or locks it, and reads what it has into `outputs`. A last line that an earlier
 * run left unfinished is removed, but only from a file without defects. Close `fd` in any case.
 */
bool logbook_open(struct logbook *logbook, const char *path, struct outputs *outputs,
                  struct defects *defects, struct error *err);

struct logbook_entry {
    const char *id;
    const struct select_case *item;
    const char *model;
    const struct fingerprint *settings;
    const struct model_answer *answer; /* NULL where there is a `failure`. */
    const struct error *failure;
};

bool logbook_append(struct logbook *logbook, const struct logbook_entry *entry, struct error *err);
