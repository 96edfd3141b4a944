/* How a session ends, and what it then says of itself. */
#include "common/cli/command.h"
#include "common/clock.h"
#include "proxy/session/state.h"

#include <signal.h>
#include <sys/wait.h>

/* Clients wait 2 s after closing stdin and 2 s after SIGTERM. These fit inside both. */
#define GRACE_AFTER_EOF (1500 * NS_PER_MS)
#define GRACE_AFTER_SIGNAL (1000 * NS_PER_MS)

#define SIGNAL_STATUS 128

/* The first cause stands, unless the sandbox itself then goes wrong. */
static void begin(struct session *session, enum ending ending)
{
    if (session->ending == ENDING_NONE)
        record_shutdown(&session->recorder);
    if (session->ending == ENDING_NONE || (ending >= ENDING_LIMIT && !session->failed))
        session->ending = ending;
}

void session_end_gently(struct session *session, enum ending ending)
{
    if (session->ending == ENDING_NONE)
        session->terminate_at = clock_monotonic() + GRACE_AFTER_EOF;
    begin(session, ending);
}

void session_end_with(struct session *session, enum ending ending, int signal)
{
    begin(session, ending);
    sandbox_order(&session->sandbox, signal);
    session->signalled = true;
    session->terminate_at = CLOCK_NEVER;
    session->kill_at = signal == SIGKILL
        ? CLOCK_NEVER
        : clock_earlier(session->kill_at, clock_monotonic() + GRACE_AFTER_SIGNAL);
}

void session_fail(struct session *session, enum ending ending, const struct error *err)
{
    if (session->failed)
        return;
    session_end_with(session, ending, SIGKILL);
    session->failed = true;
    session->failure = *err;
}

int64_t session_keep_time(struct session *session, int64_t now)
{
    exchange_expire(&session->exchange, now);
    if (session->exchange.start_timed_out && session->ending == ENDING_NONE)
        session_end_with(session, ENDING_STARTUP_TIMEOUT, SIGTERM);
    if (now >= session->session_ends) {
        session->session_ends = CLOCK_NEVER;
        exchange_lose(&session->exchange, SIDE_SERVER, REASON_TIMEOUT, now);
        session_end_with(session, ENDING_SESSION_TIMEOUT, SIGTERM);
    }
    if (now >= session->terminate_at)
        session_end_with(session, session->ending, SIGTERM);
    if (now >= session->kill_at)
        session_end_with(session, session->ending, SIGKILL);
    return clock_earlier(clock_earlier(session->exchange.next_deadline, session->session_ends),
                         clock_earlier(session->terminate_at, session->kill_at));
}

/* A command that was stopped for a bound or a limit has not succeeded, whatever it says. */
int session_status(const struct session *session)
{
    int status = (int)session->exit.exit.status;
    if (session->failed && session->failure.kind == ERROR_NOT_FOUND)
        return EXIT_NOT_FOUND;
    if (session->failed)
        return session->failure.kind == ERROR_NOT_RUNNABLE ? EXIT_NOT_RUNNABLE : EXIT_OWN_FAILURE;
    if (WIFSIGNALED(status))
        return SIGNAL_STATUS + WTERMSIG(status);
    if (WEXITSTATUS(status) == 0 && session->ending >= ENDING_STARTUP_TIMEOUT)
        return SIGNAL_STATUS + (session->ending == ENDING_LIMIT ? SIGKILL : SIGTERM);
    return WEXITSTATUS(status);
}

static void put_server_end(struct json_writer *json, const struct event_head *head)
{
    int status = (int)head->exit.status;
    if (WIFSIGNALED(status))
        json_put_integer(json, "signal", WTERMSIG(status));
    else
        json_put_integer(json, "code", WEXITSTATUS(status));
    json_open_object(json, "usage");
    json_put_integer(json, "userMs", head->exit.user_ms);
    json_put_integer(json, "systemMs", head->exit.system_ms);
    json_put_integer(json, "maxRssKiB", head->exit.max_rss_kib);
    json_close_object(json);
    json_put_integer(json, "discarded", head->exit.changes);
}

bool session_close_trace(struct session *session, struct error *err)
{
    static const char *const names[] = {
        [ENDING_NONE] = "exited",
        [ENDING_EXITED] = "exited",
        [ENDING_CLIENT_CLOSED] = "client-closed",
        [ENDING_SIGNAL] = "signal",
        [ENDING_STARTUP_TIMEOUT] = "startup-timeout",
        [ENDING_SESSION_TIMEOUT] = "session-timeout",
        [ENDING_LIMIT] = "limit",
        [ENDING_TRACE_FAILED] = "trace-failed",
        [ENDING_FAILED] = "failed",
    };

    struct trace_writer *trace = session->recorder.trace;
    session->recorder.trace = NULL;
    struct json_writer *json = trace_begin_end(trace);
    json_put_integer(json, "exit", session_status(session));
    json_put_string(json, "reason", names[session->ending]);
    if (session->limit)
        json_put_string(json, "limit", session->limit);
    if (session->exited)
        put_server_end(json, &session->exit);
    return trace_close(trace, err);
}
