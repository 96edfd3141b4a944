/* Reads a long trace on two threads: one checks, decompresses and parses, ahead of the caller's. */
#pragma once

#include "common/trace/reader.h"

typedef void trace_visit(void *context, const struct trace_record *record);

/*
 * A look at each record that takes work off the caller's thread, and sets `screened`. It runs on
 * either thread, so it must read nothing that a visit changes. A zeroed one passes no record.
 */
struct trace_screen {
    const void *context;
    bool (*passes)(const void *context, const struct trace_record *record);

    /* Gives a string that may hold JSON, or NULL. A second thread may parse that into `inner`. */
    const struct json *(*find_inner)(const struct trace_record *record);
};

/*
 * Gives `visit` what trace_read would, in order and on the caller's thread, and leaves the reader
 * and `err` as that would. Until then `visit` must touch neither.
 */
void trace_read_screened(struct trace_reader *reader, struct trace_screen screen,
                         trace_visit *visit, void *context, struct error *err);

static inline void trace_read_ahead(struct trace_reader *reader, trace_visit *visit, void *context,
                                    struct error *err)
{
    trace_read_screened(reader, (struct trace_screen){ 0 }, visit, context, err);
}
