/* What the supervisor and the gateway report. */
#include "common/clock.h"
#include "common/memory.h"
#include "proxy/session/state.h"

#include <poll.h>
#include <signal.h>

#define NAP NS_PER_MS

/* Half of what a pipe holds. With more than this in one read, a nap would hold the server up. */
#define NAP_BYTES_MAX (32 * KIB)

static void take_syscall(struct session *session, const struct event *event)
{
    struct syscall_ruling ruling = record_syscall(&session->recorder, event);
    enum event_effect effect = (enum event_effect)event->head.syscall.effect;
    struct recorder *recorder = &session->recorder;
    if (effect == EFFECT_WRITE || effect == EFFECT_RENAME || effect == EFFECT_DELETE)
        written_note(&recorder->written, buffer_span(&recorder->target));
    if (effect == EFFECT_RENAME)
        written_note(&recorder->written, buffer_span(&recorder->source));
    bool is_disposable = ruling.zone == ZONE_WORKSPACE
        || (ruling.zone == ZONE_GRANT && session->plan.policy->disposable);
    if (effect == EFFECT_DELETE && ruling.allowed && is_disposable)
        report_removal(session, buffer_span(&recorder->target));
    if (!ruling.allowed && effect != EFFECT_PROBE)
        report_refusal(session,
                       diagnosis_note_syscall(&session->diagnosis, effect,
                                              buffer_span(&recorder->target), ruling));
}

static void take_gap(struct session *session, const struct event *event)
{
    AUTO_FREE char *reason = span_copy(event->name);
    record_gap(session->recorder.trace, event->head.gap.lost, reason);
}

static void take_event(struct session *session, const struct event *event)
{
    struct error err;
    switch (event->head.type) {
    case EVENT_SYSCALL:
        take_syscall(session, event);
        break;
    case EVENT_GAP:
        take_gap(session, event);
        break;
    case EVENT_SYNCED:
        session->syncing = false;
        break;
    case EVENT_LIMIT:
        string_replace(&session->limit, span_copy(event->name));
        session_end_with(session, ENDING_LIMIT, SIGKILL);
        break;
    case EVENT_CHANGE:
    case EVENT_CONTENT:
        changes_take(&session->recorder.changes, event);
        break;
    case EVENT_EXIT:
        session->exited = true;
        session->exit = event->head;
        break;
    default:
        event_error(event, &err);
        session_fail(session, ENDING_FAILED, &err);
    }
}

/*
 * A traced call waits while the supervisor reports it, and waking the proxy is the dearest part of
 * that. So while calls keep coming, the loop fetches them whenever it wakes, and after a nap at the
 * latest. The bpf tracer sends batches anyway.
 */
static void plan_nap(struct session *session)
{
    size_t brought = session->sandbox.events.taken;
    if (brought == 0 && session->nap_ends == CLOCK_NEVER)
        return;
    int64_t now = clock_monotonic();
    if (brought > 0 && brought <= NAP_BYTES_MAX && !session->plan.launch.settings.trace_by_bpf)
        session->nap_ends = now + NAP;
    else if (brought > 0 || now >= session->nap_ends)
        session->nap_ends = CLOCK_NEVER;
}

void session_take_events(struct session *session)
{
    struct sandbox *sandbox = &session->sandbox;
    struct event event;
    event_pipe_fill(&sandbox->events);
    while (event_pipe_next(&sandbox->events, &event))
        take_event(session, &event);
    plan_nap(session);
    tripwires_record(&session->recorder.tripwires, session->recorder.trace);

    /* The gateway parses the server's bytes, so it is believed about the network alone. */
    event_pipe_fill(&sandbox->net_events);
    while (event_pipe_next(&sandbox->net_events, &event)) {
        if (event.head.type != EVENT_NET)
            continue;
        record_net(&session->recorder, &event);
        report_refusal(session, diagnosis_note_net(&session->diagnosis, &event));
    }
    if (sandbox->events.fd < 0 && !session->exited) {
        struct error err;
        error_store(&err, ERROR_HOST, "the supervisor ended before the server did");
        session_fail(session, ENDING_FAILED, &err);
    }
}

void session_catch_up(struct session *session)
{
    struct sandbox *sandbox = &session->sandbox;
    if (!session->plan.launch.settings.trace_by_bpf) {
        session_take_events(session);
        return;
    }
    sandbox_order(sandbox, LAUNCH_SYNC);
    for (session->syncing = true; session->syncing && sandbox->events.fd >= 0;) {
        struct pollfd pipes[] = { { sandbox->events.fd, POLLIN, 0 },
                                  { sandbox->net_events.fd, POLLIN, 0 } };
        poll(pipes, COUNT(pipes), -1);
        session_take_events(session);
    }
}
