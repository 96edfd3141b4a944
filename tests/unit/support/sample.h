/* Sample traces, made by the real writer, and commands run on them. In JSON, ' stands for ". */
#pragma once

#include "common/cli/command.h"
#include "common/trace/writer.h"
#include "tests/unit/support/test.h"

#define SAMPLE_TRACED "'evidence':['messages','opens','execs','tree-changes','connects']"

/* The text with " for ', valid until the test ends. */
const char *sample_json(const char *text);

/* `header` holds more members of the header. The trace is at test_path(name). */
struct trace_writer *sample_start(const char *name, const char *header);

/* These return the seq of the record that they add. */
PRINTF_LIKE(3)
int64_t sample_add(struct trace_writer *trace, const char *type, const char *members, ...);
int64_t sample_call(struct trace_writer *trace, const char *tool, const char *arguments);
int64_t sample_reply(struct trace_writer *trace, int64_t request, const char *answer);
int64_t sample_read(struct trace_writer *trace, const char *path, const char *zone);

void sample_close(struct trace_writer *trace);

/* Writes records as they are given, for what the real writer would never make. */
const char *sample_forge(const char *name, struct span records);

/* Runs a command on words that end with NULL. Gives all it printed, valid until the test ends. */
const char *sample_run(const struct command *command, int status, ...);

size_t sample_count(const char *text, const char *part);
