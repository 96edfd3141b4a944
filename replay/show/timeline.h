/* Prints a trace as it is read: a timeline for people, or a line of JSON for each call and phase.
 */
#pragma once

#include "common/trace/reader.h"

enum timeline_form {
    TIMELINE_FOLDED,
    TIMELINE_UNFOLDED,
    TIMELINE_JSON,
};

/* For an altered trace it prints what was verified, and then returns false. */
bool timeline_print(struct trace_reader *reader, enum timeline_form form, struct error *err);
