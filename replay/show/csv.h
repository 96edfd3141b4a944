/* CSV as in RFC 4180, in which no cell is a formula to a spreadsheet; and a row for each call. */
#pragma once

#include "replay/calls/call.h"
#include "replay/store/origin.h"

/* Set `out`, and zero the rest. */
struct csv_writer {
    struct buffer *out;
    bool after_cell;
};

/*
 * A stranger's text. Controls are spelled out as for a terminal, a ' goes before whatever would
 * start a formula, and the cell is cut with an ellipsis where a spreadsheet would refuse it.
 */
void csv_put_text(struct csv_writer *csv, struct span text);

/* NULL gives an empty cell. */
void csv_put_string(struct csv_writer *csv, const char *string);

void csv_end_row(struct csv_writer *csv);

/* These two leave the row open, so that a caller can add columns. `trace` names the trace. */
void csv_put_call_headings(struct csv_writer *csv);
void csv_put_call(struct csv_writer *csv, const struct call *call, const struct origin *origin,
                  const char *trace);
