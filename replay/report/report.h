/* A report: a score together with its evidence, written for people or for other tools. */
#pragma once

#include "replay/report/items.h"
#include "replay/report/sink.h"

/* Set `score` and any of the options, zero the rest, and call report_open. */
struct report {
    const struct score *score;

    bool stored;                  /* The score was loaded, not made just now. */
    const struct public_key *key; /* Each trace must be signed with it. */
    const char *evaluation;       /* The folder or file that the user named. */
    const char *location;         /* The file that SARIF blames for findings. */
    const char *history;          /* The one to chart; NULL for that of a run's evaluation. */
    bool with_content;            /* Spans carry arguments and results. */
    bool strict;                  /* A concern is a failed test. */

    struct exhibits exhibits;
    struct items items;
    enum verdict verdict; /* The score's, or INVALID where its evidence no longer holds. */
    char *summary;
};

/* Checks the evidence, and settles the verdict. */
void report_open(struct report *report);
void report_free(struct report *report);

struct report_format {
    const char *name;
    const char *endings[4];
    bool needs_traces; /* It lists calls, which a score alone does not hold. */
    bool (*write)(const struct report *report, struct sink *sink, struct error *err);
};

/* These give NULL, with ERROR_USAGE, where there is none. */
const struct report_format *report_format_named(const char *name, struct error *err);
const struct report_format *report_format_for_file(const char *path, struct error *err);

/* A `path` of NULL is stdout. It refuses a path that would replace or unseal evidence. */
bool report_write(const struct report *report, const struct report_format *format, const char *path,
                  struct error *err);
