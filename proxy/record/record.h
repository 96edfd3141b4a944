/* The records between a trace's header and its end. docs/trace-format.md defines them. */
#pragma once

#include "common/sandbox/event.h"
#include "common/trace/writer.h"
#include "proxy/exchange/exchange.h"
#include "proxy/launch/zone.h"
#include "proxy/record/changes.h"
#include "proxy/record/privacy.h"
#include "proxy/record/tripwires.h"
#include "proxy/record/written.h"

struct recorder {
    struct trace_writer *trace;
    const struct plan *plan;
    struct privacy privacy;
    struct tripwires tripwires;
    struct changes changes;
    struct written written;
    struct buffer stderr_held; /* It may be the start of a secret. */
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
void record_gap(struct trace_writer *trace, int64_t lost, const char *reason);

/* Records what is known only once the sandbox is dead. False if a file could not be kept. */
bool recorder_finish(struct recorder *recorder, struct error *err);
void recorder_free(struct recorder *recorder);
