/* Why a server failed, in its own terms: what it last said, what it was refused, and the remedy. */
#pragma once

#include "proxy/record/record.h"

/* A zeroed one is ready. It keeps only the latest of each. */
struct diagnosis {
    struct buffer stderr_tail;
    struct list reads;
    struct list writes;
    struct list hidden;
    struct list hosts;
    struct list syscalls;
};

void diagnosis_note_stderr(struct diagnosis *diagnosis, struct span text);

/* Notes a syscall that was not allowed. */
void diagnosis_note_syscall(struct diagnosis *diagnosis, enum effect effect, struct span target,
                            struct syscall_ruling ruling);

/* Notes a name, or a HOST:PORT. Returns it as a value for --allow-host, unless it was known. */
const char *diagnosis_note_host(struct diagnosis *diagnosis, struct span target);

/* Both append indented lines, or nothing. */
void diagnosis_quote_stderr(const struct diagnosis *diagnosis, struct buffer *out);
void diagnosis_explain_refusals(struct diagnosis *diagnosis, const struct plan *plan,
                                struct buffer *out);

void diagnosis_free(struct diagnosis *diagnosis);
