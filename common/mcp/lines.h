/* Cuts a stream into lines. One that is longer than the limit is scanned and thrown away. */
#pragma once

#include "common/mcp/salvage.h"

/* How much of an oversized line is kept for the record. */
#define LINE_HEAD_KEPT (4 * KIB)

struct line {
    struct span bytes;               /* Without the LF or CRLF; only its head if it is oversized. */
    size_t size;                     /* Of the whole line. */
    const struct salvage *oversized; /* NULL unless the line is longer than the limit. */
    bool fragment;                   /* The stream ended before the line did. */
};

/* Set `limit`, and zero the rest. */
struct lines {
    size_t limit;
    struct buffer input; /* The owner appends to it once lines_next has returned false. */
    bool ended;          /* The owner sets it at the end of the stream. */

    size_t start;
    size_t searched;
    size_t discarded;
    struct buffer head;
    struct salvage salvage;
};

/* Takes the next line that is not blank. It stays valid until the next call. */
bool lines_next(struct lines *lines, struct line *line);

/* Reads once into `input` and returns read()'s result. Sets `ended` unless the cause is EAGAIN. */
ssize_t lines_fill(struct lines *lines, int fd);

void lines_free(struct lines *lines);
