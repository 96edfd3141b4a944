/* What the parts of a session share. */
#pragma once

#include "proxy/session/diagnosis.h"
#include "proxy/session/outlet.h"
#include "proxy/session/pipes.h"
#include "proxy/session/sandbox.h"
#include "proxy/session/session.h"
#include "proxy/session/waiter.h"

enum ending {
    ENDING_NONE,
    ENDING_EXITED,
    ENDING_CLIENT_CLOSED,
    ENDING_SIGNAL,
    ENDING_STARTUP_TIMEOUT,
    ENDING_SESSION_TIMEOUT,
    ENDING_LIMIT,
    ENDING_TRACE_FAILED,
    ENDING_FAILED,
};

struct inlet {
    int fd; /* -1 after its end. */
    struct lines lines;
};

struct session {
    struct signer signer;
    const struct session_options *options;
    struct plan plan;
    struct sandbox sandbox;
    struct recorder recorder;
    struct exchange exchange;
    struct diagnosis diagnosis;

    struct waiter waiter;
    int signals; /* A signalfd. */
    struct inlet from[PEERS];
    struct outlet to[PEERS];
    struct pipes pipes;
    bool crowded; /* A peer has just filled its pipe. */
    struct inlet server_errors;
    struct outlet errors;
    bool errors_mid_line;
    struct list trace_notices; /* Those not yet said. */
    size_t refusals_announced;
    size_t pins_announced;
    bool stiffness_announced;

    enum ending ending;
    int64_t session_ends;
    int64_t terminate_at;
    int64_t kill_at;
    bool signalled;

    int64_t nap_ends; /* Until then, no event of the supervisor wakes the loop. Or CLOCK_NEVER. */
    bool syncing;     /* LAUNCH_SYNC has not been answered yet. */
    bool exited;
    struct event_head exit;
    char *limit;
    bool failed;
    struct error failure;
};

/* loop.c: relays until the sandbox has ended and all its output is in. */
struct exchange_sink session_sink(struct session *session);
void session_loop(struct session *session);

/* ending.c: the server's stdin is closed, then it gets SIGTERM, then everything gets SIGKILL. */
void session_end_gently(struct session *session, enum ending ending);
void session_end_with(struct session *session, enum ending ending, int signal);
void session_fail(struct session *session, enum ending ending, const struct error *err);
/* Takes the steps that are due, and returns when the next one is. */
int64_t session_keep_time(struct session *session, int64_t now);
int session_status(const struct session *session);
bool session_close_trace(struct session *session, struct error *err);

/* events.c: records whatever the supervisor and the gateway have reported so far. */
void session_take_events(struct session *session);
/* The same for all that the server has done so far, which the bpf tracer must be asked for. */
void session_catch_up(struct session *session);

/* report.c: what bellglass itself says on stderr. */
void report_start(struct session *session);
void report_hidden_tools(struct session *session, const struct list *names, size_t count);
void report_broken_pins(struct session *session);
void report_refusal(struct session *session, struct advice advice);
void report_removal(struct session *session, struct span path);
void report_end(struct session *session, const char *trace);
