/* Traces of random text, and what the reader makes of a file. */
#pragma once

#include "common/trace/reader.h"
#include "tests/unit/support/sample.h"

#define READBACK_HEADER "{'seq':0,'ns':0,'type':'header','format':1,'id':'x'}\n"

struct readback {
    enum trace_state state;
    int64_t records;
    int64_t journal_records;
    struct digest texts; /* Of every `text`, chained in order. */
    struct error err;
};

struct readback readback_of(const char *path);

/* Adds a record of this many random letters, and chains them into `texts`. */
int64_t readback_add_text(struct trace_writer *trace, size_t size, struct digest *texts);

void readback_load(const char *path, struct buffer *bytes);
