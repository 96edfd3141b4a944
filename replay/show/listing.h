/* Prints a trace as it is read, as a line of JSON for each call and phase. */
#pragma once

#include "replay/show/view.h"

/* For an altered trace it prints what was verified. The reader's state then says so. */
void listing_print(struct trace_reader *reader, const struct view *view, struct error *err);
