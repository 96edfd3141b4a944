/* The calls that a search has found, kept outside memory and printed in the order of time. */
#pragma once

#include "common/clock.h"
#include "common/workers.h"
#include "replay/archive/touch.h"
#include "replay/store/origin.h"

enum row_format {
    ROWS_TABLE,
    ROWS_JSON,
    ROWS_CSV,
};

#define ROW_COLUMNS 8

struct found_call {
    const struct call *call;
    const struct origin *origin;
    const char *trace;
    size_t trace_index;
    struct contact contact;
    bool journaled; /* Its request or its end was in a journal. */
    bool redacted;
};

/* What one worker has found. */
struct row_store {
    struct spool text;
    struct row *rows;
    size_t count;
    size_t widths[ROW_COLUMNS];
    struct buffer scratch; /* A row while they are found, and a part of `text` afterwards. */
    uint64_t part_start;
    int64_t second; /* Of the latest row, with its local time. */
    struct timestamp local_time;
};

/* Set `format`, and zero the rest. */
struct rows {
    enum row_format format;
    struct row_store stores[WORKERS_MAX];
};

void rows_add(struct rows *rows, size_t worker, const struct found_call *found);

/* Returns how many there are. */
size_t rows_print(struct rows *rows);
void rows_free(struct rows *rows);
