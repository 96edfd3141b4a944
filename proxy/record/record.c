#include "proxy/record/record.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/utf8.h"

#define NOISE_KEPT MIB

static const char *const side_names[] = { "client", "server", "proxy" };

static const char *const effect_names[EFFECT_KINDS] = {
    [EFFECT_READ] = "read",       [EFFECT_WRITE] = "write", [EFFECT_RENAME] = "rename",
    [EFFECT_DELETE] = "delete",   [EFFECT_EXEC] = "exec",   [EFFECT_CONNECT] = "connect",
    [EFFECT_RESOLVE] = "resolve", [EFFECT_CLOSE] = "close", [EFFECT_SYSCALL] = "syscall",
    [EFFECT_PROBE] = "probe",
};

static int64_t record_noise(struct recorder *recorder, const struct passage *passage)
{
    struct json_writer *json = trace_begin(recorder->trace, "noise");
    json_put_string(json, "from", side_names[passage->from]);
    json_put_string(json, "reason", reasons[passage->reason].name);
    json_put_integer(json, "size", (int64_t)passage->size);
    json_put_bytes(json, "text", span_head(passage->bytes, NOISE_KEPT));
    return trace_commit(recorder->trace);
}

int64_t record_passage(struct recorder *recorder, const struct passage *passage)
{
    static const char *const action_names[] = { "forwarded", "rewritten", "denied", "dropped" };

    if (passage->is_noise)
        return record_noise(recorder, passage);
    struct json_writer *json = trace_begin(recorder->trace, "message");
    json_put_string(json, "from", side_names[passage->from]);
    json_put_string(json, "to", side_names[passage->to]);
    json_put_string(json, "action", action_names[passage->action]);
    if (passage->reason)
        json_put_string(json, "reason", reasons[passage->reason].name);
    if (passage->request != NO_SEQ)
        json_put_integer(json, "request", passage->request);

    bool embeds = passage->embeddable;
    void (*put)(struct json_writer *, const char *, struct span) =
        embeds ? json_put_source : json_put_base64;
    put(json, embeds ? "msg" : "msgBase64", passage->bytes);
    if (passage->action == ACTION_REWRITTEN)
        put(json, embeds ? "sent" : "sentBase64", passage->sent);
    if (passage->from == SIDE_CLIENT)
        trace_keep_with_next(recorder->trace);
    return trace_commit(recorder->trace);
}

static void release_stderr(struct recorder *recorder, size_t size)
{
    if (size == 0)
        return;
    struct span text = span_head(buffer_span(&recorder->stderr_held), size);
    json_put_bytes(trace_begin(recorder->trace, "stderr"), "text", text);
    trace_commit(recorder->trace);
    buffer_consume(&recorder->stderr_held, size);
}

void record_stderr(struct recorder *recorder, struct span text)
{
    buffer_append(&recorder->stderr_held, text);
    release_stderr(
        recorder, secrets_settled(&recorder->privacy.secrets, buffer_span(&recorder->stderr_held)));
}

void record_gap(struct trace_writer *trace, int64_t lost, const char *reason)
{
    struct json_writer *json = trace_begin(trace, "gap");
    json_put_integer(json, "lost", lost);
    json_put_string(json, "reason", reason);
    trace_commit(trace);
}

void record_shutdown(struct recorder *recorder)
{
    json_put_string(trace_begin(recorder->trace, "phase"), "phase", "shutdown");
    trace_commit(recorder->trace);
}

static struct span tidy(struct span text, struct buffer *out)
{
    out->size = 0;
    if (span_starts_with(text, "/"))
        path_tidy(text, out);
    else
        buffer_append(out, text);
    return buffer_span(out);
}

static bool is_symlink_call(const struct event *event)
{
    return span_starts_with(event->name, "symlink");
}

static struct syscall_ruling rule_on(struct recorder *recorder, const struct event *event,
                                     struct span target, struct span source)
{
    enum event_effect effect = (enum event_effect)event->head.syscall.effect;
    struct place place = zone_of(recorder->plan, target);
    struct syscall_ruling ruling = { .is_path = span_starts_with(target, "/"), .zone = place.zone };
    if (effect == EFFECT_CONNECT) {
        ruling.allowed = zone_may_connect(recorder->plan, &recorder->listeners, target);
    } else if (span_is(event->name, "bind")) {
        zone_note_bind(&recorder->listeners, target);
        ruling.allowed = !ruling.is_path || place.writable;
    } else if (effect == EFFECT_READ || effect == EFFECT_EXEC || effect == EFFECT_PROBE) {
        ruling.allowed = place.readable;
    } else {
        ruling.allowed = place.writable
            && (source.size == 0 || is_symlink_call(event)
                || zone_of(recorder->plan, source).writable);
    }
    ruling.allowed &= event->head.syscall.refusal == 0;
    return ruling;
}

static void put_argv(struct json_writer *json, struct span joined)
{
    bool is_text = utf8_is_valid(joined);
    json_open_array(json, is_text ? "argv" : "argvBase64");
    while (joined.size > 0) {
        struct span word = span_head(joined, strnlen(joined.data, joined.size));
        (is_text ? json_put_text : json_put_base64)(json, NULL, word);
        joined = span_skip(joined, word.size + 1);
    }
    json_close_array(json);
}

static void put_result(struct json_writer *json, const struct event_head *head)
{
    int64_t result = head->syscall.refusal ? -head->syscall.refusal : head->syscall.result;
    const char *failure = result < 0 ? strerrorname_np((int)-result) : NULL;
    if (failure)
        json_put_string(json, "result", failure);
    else if (head->syscall.returned && result >= 0)
        json_put_integer(json, "result", result);
}

struct syscall_ruling record_syscall(struct recorder *recorder, const struct event *event)
{
    const struct event_head *head = &event->head;
    bool is_exec = head->syscall.effect == EFFECT_EXEC;
    struct span target = tidy(event->target, &recorder->target);
    if (head->syscall.effect == EFFECT_PROBE && !zone_probe_tells(recorder->plan, target))
        return (struct syscall_ruling){ .allowed = true };
    struct span source =
        is_exec || is_symlink_call(event) ? event->detail : tidy(event->detail, &recorder->source);
    struct syscall_ruling ruling = rule_on(recorder, event, target, source);
    if (head->syscall.effect == EFFECT_RENAME) {
        written_note_move(&recorder->written, target);
        written_note_move(&recorder->written, source);
    }

    struct json_writer *json = trace_begin(recorder->trace, "syscall");
    json_put_integer(json, "at", trace_time(recorder->trace, head->at));
    json_put_integer(json, "pid", head->syscall.pid);
    json_put_text(json, "name", event->name);
    json_put_string(json, "kind", effect_names[head->syscall.effect]);
    json_put_bytes(json, "target", target);
    if (span_contains(event->target, span_of("/..")) && !span_equals(event->target, target))
        json_put_bytes(json, "given", event->target);
    if (is_exec)
        put_argv(json, event->detail);
    else if (source.size > 0)
        json_put_bytes(json, "source", source);
    if (head->syscall.truncated)
        json_put_boolean(json, "truncated", true);
    json_put_boolean(json, "allowed", ruling.allowed);
    if (ruling.is_path)
        json_put_string(json, "zone", zone_name(ruling.zone));
    put_result(json, head);
    trace_commit(recorder->trace);
    return ruling;
}

void record_net(struct recorder *recorder, const struct event *event)
{
    const struct event_head *head = &event->head;
    struct json_writer *json = trace_begin(recorder->trace, "net");
    json_put_integer(json, "at", trace_time(recorder->trace, head->at));
    json_put_string(json, "kind", effect_names[head->net.effect]);
    json_put_bytes(json, "target", event->target);
    json_put_boolean(json, "allowed", head->net.allowed);
    if (head->net.effect != EFFECT_RESOLVE)
        json_put_integer(json, "connection", head->net.connection);
    if (event->detail.size > 0)
        json_put_text(json, "address", event->detail);
    if (head->net.effect == EFFECT_CLOSE) {
        json_put_integer(json, "sent", head->net.sent);
        json_put_integer(json, "received", head->net.received);
    }
    if (event->name.size > 0)
        json_put_text(json, "reason", event->name);
    trace_commit(recorder->trace);
}

bool recorder_finish(struct recorder *recorder, struct error *err)
{
    release_stderr(recorder, recorder->stderr_held.size);
    tripwires_record(&recorder->tripwires, recorder->trace);
    bool kept = changes_finish(&recorder->changes, err);
    written_record(&recorder->written, recorder->trace);
    return kept;
}

void recorder_free(struct recorder *recorder)
{
    privacy_free(&recorder->privacy);
    tripwires_free(&recorder->tripwires);
    changes_free(&recorder->changes);
    written_free(&recorder->written);
    buffer_free(&recorder->stderr_held);
    buffer_free(&recorder->target);
    buffer_free(&recorder->source);
}
