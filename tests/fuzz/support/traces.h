/* Traces around records that may be anything. */
#pragma once

#include "common/trace/reader.h"

/*
 * Writes each line as a record, in sound frames with sound hashes. A line that starts with a brace
 * gets its `seq`, and its `ns` unless it has one. An empty line ends a frame.
 */
void traces_forge(const char *path, struct span lines);

/* Reads a trace to its end, and says how that was. `visit` may be NULL. */
enum trace_state traces_read(const char *path, void (*visit)(const struct trace_record *record));
