/* The records between a trace's header and its end. docs/trace-format.md defines them. */
#pragma once

#include "common/sandbox/event.h"
#include "common/trace/writer.h"
#include "proxy/exchange/exchange.h"
#include "proxy/launch/zone.h"

struct recorder {
    struct trace_writer *trace;
    const struct plan *plan;
    struct listeners listeners;
    struct buffer target; /* Of the last syscall, tidied. */
    struct buffer source;
};

struct syscall_ruling {
    bool allowed;
    bool is_path;
    enum zone zone;
};

/* Returns the record's seq, or NO_SEQ. */
int64_t record_passage(struct recorder *recorder, const struct passage *passage);
void record_stderr(struct recorder *recorder, struct span text);
struct syscall_ruling record_syscall(struct recorder *recorder, const struct event *event);
void record_net(struct recorder *recorder, const struct event *event);
void record_shutdown(struct recorder *recorder);
void recorder_free(struct recorder *recorder);
