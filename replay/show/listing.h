/* Prints a trace as it is read, as a line of JSON for each call and phase. */
#pragma once

#include "replay/show/view.h"

/* For an altered trace it prints what was verified. The reader's state then says so. */
void listing_print(struct trace_reader *reader, const struct view *view, struct error *err);

/* Empties the writer, made safe for a terminal, into a spool; or to stdout where that is NULL. */
void listing_flush(struct json_writer *writer, struct spool *into);

/* Adds a call's members to an open object, and flushes as above whenever much has gathered. */
void listing_put_call(struct json_writer *writer, const struct view *view, const struct call *call,
                      struct spool *into);
