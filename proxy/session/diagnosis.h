/* Why a server failed, in its own terms: what it last said, what it was refused, and the remedy. */
#pragma once

#include "proxy/record/record.h"

/* A zeroed one is ready. It keeps only the latest of each. */
struct diagnosis {
    struct buffer stderr_tail;
    struct list reads;
    struct list writes;
    struct list unmade; /* New paths in a folder that is too broad to offer. */
    struct list hosts;
    struct list syscalls;
    struct list stand_ins; /* ADDRESS:NAME */
};

/* The flag that would grant a write or a host. `value` is NULL if none would, or it is no news. */
struct advice {
    const char *flag;
    const char *value;
};

void diagnosis_note_stderr(struct diagnosis *diagnosis, struct span text);

/* Notes a syscall that was not allowed. */
struct advice diagnosis_note_syscall(struct diagnosis *diagnosis, enum event_effect effect,
                                     struct span target, struct syscall_ruling ruling);

/* Notes any event of the gateway's. */
struct advice diagnosis_note_net(struct diagnosis *diagnosis, const struct event *event);

/* Both append indented lines, or nothing. */
void diagnosis_quote_stderr(const struct diagnosis *diagnosis, struct buffer *out);
void diagnosis_explain_refusals(struct diagnosis *diagnosis, const struct plan *plan,
                                struct buffer *out);

void diagnosis_free(struct diagnosis *diagnosis);
