/* Where a report goes: stdout, or a private file that appears whole or not at all. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

struct sink {
    struct buffer text; /* Not yet written. */
    int fd;
    char *path;
    char *draft; /* NULL for a stream. */
    int failure; /* The errno of the first write that failed. */
};

/* A `path` of NULL is stdout. Call sink_free either way. */
bool sink_open(struct sink *sink, const char *path, struct error *err);

/* Writes the text out once there is enough of it. A failure waits for sink_finish. */
void sink_drain(struct sink *sink);

bool sink_finish(struct sink *sink, struct error *err);

/* Removes a file that was not finished. */
void sink_free(struct sink *sink);
