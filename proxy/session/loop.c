/* The one loop that moves bytes. It decides nothing about messages, and never blocks on a peer. */
#include "common/clock.h"
#include "common/io.h"
#include "common/utf8.h"
#include "proxy/session/state.h"

#include <malloc.h>
#include <signal.h>
#include <sys/signalfd.h>

/* With this much waiting for a reader, whoever feeds it is no longer read. */
#define MESSAGE_BACKLOG (16 * MIB)
#define BYTE_BACKLOG MIB

/* While nothing else happens, the trace's thread can fail and wide pipes fall out of use. */
#define IDLE_PERIOD (2 * NS_PER_SECOND)

/* What a pipe holds by default. */
#define PIPE_BYTES (64 * KIB)

enum watched {
    WATCH_EVENTS,
    WATCH_NET_EVENTS,
    WATCH_DECOYS,
    WATCH_SIGNALS,
    WATCH_SERVER_ERRORS,
    WATCH_FROM_SERVER,
    WATCH_FROM_CLIENT,
    WATCH_TO_SERVER,
    WATCH_TO_CLIENT,
    WATCH_ERRORS,
    WATCH_COUNT,
};

_Static_assert(WATCH_COUNT <= WAITER_WATCHES_MAX, "the waiter has a place for each");

static bool trace_is_sound(struct session *session)
{
    struct error err;
    if (session->ending != ENDING_TRACE_FAILED && !trace_check(session->recorder.trace, &err))
        session_fail(session, ENDING_TRACE_FAILED, &err);
    return !session->failed;
}

static enum reason cause_of_loss(const struct session *session)
{
    return session->ending == ENDING_TRACE_FAILED ? REASON_TRACE_FAILED : REASON_SERVER_EXITED;
}

static int64_t sink_record(void *context, const struct passage *passage)
{
    struct session *session = context;
    return record_passage(&session->recorder, passage);
}

static void sink_send(void *context, enum side to, struct span message)
{
    struct outlet *outlet = &((struct session *)context)->to[to];
    outlet_put(outlet, message);
    outlet_put(outlet, span_of("\n"));
}

static void sink_hid_tools(void *context, const struct list *names, size_t count)
{
    report_hidden_tools(context, names, count);
}

struct exchange_sink session_sink(struct session *session)
{
    return (struct exchange_sink){ session, sink_record, sink_send, sink_hid_tools };
}

/* Tells whether a whole pipeful had come. */
static bool fill(struct inlet *inlet)
{
    ssize_t count = lines_fill(&inlet->lines, inlet->fd);
    if (inlet->lines.ended)
        close_fd(&inlet->fd);
    return count >= (ssize_t)PIPE_BYTES;
}

/* The bytes that have come, less a character that is still on its way. */
static struct span whole_text(const struct inlet *inlet)
{
    struct span bytes = buffer_span(&inlet->lines.input);
    return inlet->lines.ended ? bytes : span_head(bytes, utf8_whole_size(bytes));
}

static void relay_errors(struct session *session)
{
    struct inlet *inlet = &session->server_errors;
    fill(inlet);
    struct span text = whole_text(inlet);
    if (text.size == 0)
        return;
    record_stderr(&session->recorder, text);
    diagnosis_note_stderr(&session->diagnosis, text);

    /* Many clients never read stderr. The trace has all of it. */
    if (!session->options->speaks_mcp || outlet_backlog(&session->errors) < BYTE_BACKLOG) {
        outlet_put(&session->errors, text);
        session->errors_mid_line = !span_ends_with(text, "\n");
    }
    buffer_consume(&inlet->lines.input, text.size);
}

static void relay_bytes(struct session *session, enum side from)
{
    struct inlet *inlet = &session->from[from];
    struct outlet *outlet = &session->to[side_opposite(from)];
    struct span bytes = outlet->shows_text ? whole_text(inlet) : buffer_span(&inlet->lines.input);
    if (trace_is_sound(session))
        outlet_put(outlet, bytes);
    buffer_consume(&inlet->lines.input, bytes.size);
}

static void relay(struct session *session, enum side from)
{
    struct inlet *inlet = &session->from[from];
    session->crowded |= fill(inlet);
    if (!session->options->speaks_mcp) {
        relay_bytes(session, from);
        return;
    }
    /* What the server has done so far is the cause of a reply, and no effect of a request. */
    if (from == SIDE_SERVER || session->plan.launch.settings.trace_by_bpf)
        session_catch_up(session);
    int64_t now = clock_monotonic();
    for (struct line line; lines_next(&inlet->lines, &line);) {
        if (!trace_is_sound(session))
            exchange_lose(&session->exchange, SIDE_SERVER, cause_of_loss(session), now);
        if (!session->failed || from == SIDE_CLIENT)
            exchange_take(&session->exchange, from, &line, now);
    }
    report_broken_pins(session);
}

static void take_signal(struct session *session)
{
    struct signalfd_siginfo signal;
    if (read(session->signals, &signal, sizeof(signal)) > 0)
        session_end_with(session, ENDING_SIGNAL, (int)signal.ssi_signo);
}

static void follow_mcp_ends(struct session *session, int64_t now)
{
    struct exchange *exchange = &session->exchange;
    bool client_left = session->to[SIDE_CLIENT].fd < 0;
    if (client_left || session->from[SIDE_CLIENT].fd < 0) {
        exchange_lose(exchange, SIDE_CLIENT, REASON_CLIENT_CLOSED, now);
        /* Servers drop their calls in flight at the end of input, so that waits for the replies. */
        if (client_left || !exchange_owes_client(exchange)) {
            session_end_gently(session, ENDING_CLIENT_CLOSED);
            if (outlet_backlog(&session->to[SIDE_SERVER]) == 0)
                outlet_close(&session->to[SIDE_SERVER]);
        }
    }
    if (session->from[SIDE_SERVER].fd < 0 || session->failed) {
        exchange_lose(exchange, SIDE_SERVER, cause_of_loss(session), now);
        session_end_gently(session, ENDING_EXITED);
    }
}

/* Each end is passed on, as if the command held the descriptors itself. */
static void follow_plain_ends(struct session *session)
{
    if (session->from[SIDE_CLIENT].fd < 0 && outlet_backlog(&session->to[SIDE_SERVER]) == 0)
        outlet_close(&session->to[SIDE_SERVER]);
    for (enum side side = SIDE_CLIENT; side < PEERS; side++)
        if (session->to[side].fd < 0)
            close_fd(&session->from[side_opposite(side)].fd);
}

/*
 * A server that reads slowly holds the client back, but not past the bound: reading a little now
 * and then buys no time. The refusals that it earns stop well short of holding anyone.
 */
static int64_t watch_intake(struct session *session, int64_t now)
{
    struct exchange *exchange = &session->exchange;
    size_t backlog = outlet_backlog(&session->to[SIDE_SERVER]);
    if (backlog < MESSAGE_BACKLOG) {
        exchange->intake = backlog < MESSAGE_BACKLOG / 2 ? INTAKE_FLOWING : INTAKE_CROWDED;
        return CLOCK_NEVER;
    }
    if (exchange->intake < INTAKE_BACKED_UP)
        exchange->backed_up_since = now;
    int64_t stalls_at =
        exchange->backed_up_since + session->plan.policy->max_elapsed_ms * NS_PER_MS;
    exchange->intake = now < stalls_at ? INTAKE_BACKED_UP : INTAKE_STALLED;
    return now < stalls_at ? stalls_at : CLOCK_NEVER;
}

/* A server that has closed its output is about to exit, and no nap delays the news of that. */
static int64_t nap_end(const struct session *session)
{
    return session->from[SIDE_SERVER].fd < 0 ? CLOCK_NEVER : session->nap_ends;
}

static struct pollfd to_read(int fd, bool wanted)
{
    return (struct pollfd){ wanted ? fd : -1, POLLIN, 0 };
}

static struct pollfd to_write(const struct outlet *outlet)
{
    return (struct pollfd){ outlet_backlog(outlet) > 0 ? outlet->fd : -1, POLLOUT, 0 };
}

/* Once the sandbox has ended, only what its pipes hold can come, so that is read regardless. */
static void choose_watches(const struct session *session, struct pollfd *watches)
{
    bool mcp = session->options->speaks_mcp;
    bool ended = session->sandbox.events.fd < 0;
    bool client_reads =
        outlet_backlog(&session->to[SIDE_CLIENT]) < (mcp ? MESSAGE_BACKLOG : BYTE_BACKLOG);
    bool server_reads = mcp ? client_reads && session->exchange.intake != INTAKE_BACKED_UP
                            : outlet_backlog(&session->to[SIDE_SERVER]) < BYTE_BACKLOG;
    bool errors_read = mcp || outlet_backlog(&session->errors) < BYTE_BACKLOG;

    watches[WATCH_EVENTS] = to_read(session->sandbox.events.fd, nap_end(session) == CLOCK_NEVER);
    watches[WATCH_NET_EVENTS] = to_read(session->sandbox.net_events.fd, true);
    watches[WATCH_DECOYS] = to_read(tripwires_descriptor(&session->recorder.tripwires), true);
    watches[WATCH_SIGNALS] = to_read(session->signals, true);
    watches[WATCH_SERVER_ERRORS] = to_read(session->server_errors.fd, errors_read || ended);
    watches[WATCH_FROM_SERVER] = to_read(session->from[SIDE_SERVER].fd, client_reads || ended);
    watches[WATCH_FROM_CLIENT] = to_read(session->from[SIDE_CLIENT].fd, server_reads);
    watches[WATCH_TO_SERVER] = to_write(&session->to[SIDE_SERVER]);
    watches[WATCH_TO_CLIENT] = to_write(&session->to[SIDE_CLIENT]);
    watches[WATCH_ERRORS] = to_write(&session->errors);
}

static void flush(struct session *session)
{
    outlet_flush(&session->errors);
    outlet_flush(&session->to[SIDE_SERVER]);
    outlet_flush(&session->to[SIDE_CLIENT]);
}

static void fit_pipes(struct session *session, int64_t now)
{
    const int fds[PIPES_COUNT] = { session->from[SIDE_CLIENT].fd, session->from[SIDE_SERVER].fd,
                                   session->to[SIDE_CLIENT].fd, session->to[SIDE_SERVER].fd };
    bool were_wide = session->pipes.wide;
    pipes_fit(&session->pipes, fds, session->crowded, now);
    session->crowded = false;

    /* malloc keeps what large messages have freed, for more of them. Those have stopped coming. */
    if (were_wide && !session->pipes.wide)
        malloc_trim(0);
}

/* Does what is due without any input, and returns when more will be. */
static int64_t settle(struct session *session)
{
    int64_t now = clock_monotonic();
    /* A request that times out may be waiting for a syscall, which belongs before its reply. */
    if (now >= clock_earlier(session->exchange.next_deadline, session->session_ends))
        session_catch_up(session);
    session_keep_time(session, now);
    fit_pipes(session, now);
    flush(session);
    trace_is_sound(session);
    if (session->options->speaks_mcp)
        follow_mcp_ends(session, now);
    else
        follow_plain_ends(session);
    int64_t next = clock_earlier(session_keep_time(session, now), now + IDLE_PERIOD);
    return clock_earlier(clock_earlier(next, nap_end(session)), watch_intake(session, now));
}

static bool is_over(const struct session *session)
{
    return session->sandbox.events.fd < 0 && session->sandbox.net_events.fd < 0
        && session->from[SIDE_SERVER].fd < 0 && session->server_errors.fd < 0;
}

void session_loop(struct session *session)
{
    for (int64_t next = settle(session); !is_over(session); next = settle(session)) {
        struct pollfd watches[WATCH_COUNT];
        choose_watches(session, watches);
        waiter_wait(&session->waiter, watches, WATCH_COUNT, next);
        if (watches[WATCH_EVENTS].revents || watches[WATCH_NET_EVENTS].revents
            || watches[WATCH_DECOYS].revents || nap_end(session) != CLOCK_NEVER)
            session_take_events(session);
        if (watches[WATCH_SERVER_ERRORS].revents)
            relay_errors(session);
        if (watches[WATCH_FROM_SERVER].revents)
            relay(session, SIDE_SERVER);
        if (watches[WATCH_FROM_CLIENT].revents)
            relay(session, SIDE_CLIENT);
        if (watches[WATCH_SIGNALS].revents)
            take_signal(session);
    }
}
