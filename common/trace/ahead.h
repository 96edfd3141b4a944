/* Reads a long trace on two threads: one checks, decompresses and parses, ahead of the caller's. */
#pragma once

#include "common/trace/reader.h"

/*
 * Gives `visit` what trace_read would, in order and on the caller's thread, and leaves the reader
 * and `err` as that would. Until then `visit` must touch neither.
 */
void trace_read_ahead(struct trace_reader *reader,
                      void (*visit)(void *context, const struct trace_record *record),
                      void *context, struct error *err);
