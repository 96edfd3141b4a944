/* The tools that a client was shown in a trace, each as it was last listed. */
#pragma once

#include "common/trace/reader.h"
#include "replay/calls/embedded.h"

/* Past either, further definitions are left out. */
#define TOOLBOX_TOOLS_MAX ((size_t)10000)
#define TOOLBOX_BYTES_MAX (64 * MIB)

struct listed_tool {
    char *name;
    size_t trace;
    const struct json *definition;
    struct buffer text;
    struct json_reader reader;
};

/* A zeroed one is empty. */
struct toolbox {
    struct listed_tool *items; /* In the order of their first listing. */
    size_t count;
    bool incomplete;

    size_t bytes;
    int64_t asked[16]; /* The latest requests for a list. A header's seq, 0, is none. */
    size_t asked_count;
    struct embedded message;
};

/* Give it every record of a trace, in order. `trace` tells the traces of one transcript apart. */
void toolbox_feed(struct toolbox *toolbox, size_t trace, const struct trace_record *record);

/* A tool's definition, or NULL. */
const struct json *toolbox_find(const struct toolbox *toolbox, size_t trace, struct span name);

void toolbox_free(struct toolbox *toolbox);
