/* Prints a trace as it is read, as a timeline for people. */
#pragma once

#include "replay/show/view.h"

/* For an altered trace it prints what was verified. The reader's state then says so. */
void timeline_print(struct trace_reader *reader, const struct view *view, struct error *err);
