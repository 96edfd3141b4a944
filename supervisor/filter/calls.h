/*
 * The server's syscalls, as tables. The filter lets the plain ones through by itself and sends
 * every other to the supervisor, which rules on it from its registers alone: unlike memory, no
 * other thread can change those.
 */
#pragma once

#include "common/sandbox/event.h"
#include "common/sandbox/launch.h"
#include "common/sandbox/sieve.h"

/* Arguments are numbered from 1, so that 0 means none. */
struct path_argument {
    unsigned char folder; /* The descriptor where a relative path starts. */
    unsigned char path;
};

/* A call that the supervisor sees and may let run. */
struct judged_call {
    const char *name;
    int number;
    enum event_effect effect;

    /* What it does. A call with none of these is not traced. */
    struct path_argument target;
    struct path_argument source;
    unsigned char link_text;
    unsigned char open_flags;
    unsigned char argv;
    unsigned char address; /* Followed by its size. */
    unsigned char message; /* A msghdr, which holds the address. */
    unsigned char message_count;
    bool sends; /* It may have no address, and is then not recorded. */

    /* What would make it refused. */
    unsigned char mode;  /* With a setuid or setgid bit. */
    unsigned char pid;   /* Naming the sandbox's init. */
    unsigned char which; /* Naming a group or a user, and so init too. */
};

/* Allowed when both conditions hold, and otherwise refused. */
struct conditional_call {
    int number;
    bool needs_socket_fence;
    struct sieve_test conditions[2];
};

struct call_numbers {
    const int *items;
    size_t count;
};

extern const struct call_numbers calls_plain;
extern const struct call_numbers calls_absent;    /* ENOSYS, unrecorded: callers fall back. */
extern const struct call_numbers calls_forbidden; /* EPERM. Unlisted calls get ENOSYS. */

/* Both end with a row whose other fields are empty. */
extern const struct judged_call calls_judged[];
extern const struct conditional_call calls_conditional[];

static inline uint64_t call_argument(const struct seccomp_data *call, unsigned char position)
{
    return call->args[position - 1];
}

static inline bool call_has_address(const struct judged_call *row)
{
    return row->address || row->message;
}

static inline bool call_has_list(const struct judged_call *row)
{
    return row->argv || row->message_count;
}

static inline bool call_is_connect(const struct judged_call *row)
{
    return row->effect == EFFECT_CONNECT && !row->sends;
}

static inline bool call_is_traced(const struct judged_call *row)
{
    return row->target.folder || row->target.path || call_has_address(row);
}

struct tracing {
    bool on; /* Without it, only refusals are reported. */
    bool probes;
    bool by_bpf;
};

static inline struct tracing tracing_of(const struct launch_settings *settings)
{
    return (struct tracing){ settings->trace_syscalls, settings->decoys, settings->trace_by_bpf };
}

static inline bool call_is_watched(const struct judged_call *row, struct tracing tracing)
{
    return tracing.on && call_is_traced(row) && (tracing.probes || row->effect != EFFECT_PROBE);
}

/*
 * Whether it waits for the supervisor to read its arguments. A list does under either tracer: a BPF
 * program cannot bring its pages in, and after an exec they are gone.
 */
static inline bool call_waits(const struct judged_call *row, struct tracing tracing)
{
    return call_is_watched(row, tracing) && (!tracing.by_bpf || call_has_list(row));
}

/* The row for a native syscall number, or NULL. */
const struct judged_call *call_row(int number);

struct call_ruling {
    const struct judged_call *row; /* NULL unless it is in calls_judged. */
    int refusal;                   /* An errno, or 0 to let it run. */
};

/* Rules on a call that the filter did not let through. */
struct call_ruling call_judge(const struct seccomp_data *call);

/* Appends such as "mount", "syscall 500" or "32-bit syscall 5". */
void call_name(const struct seccomp_data *call, struct buffer *out);
