/* One trial: a fresh sandbox and one connection for each server, and then the steps in order. */
#include "replay/eval/errand.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/reader.h"
#include "replay/client/client.h"
#include "replay/oracle/bindings.h"

#include <signal.h>

/* `run` gives a server longer than this to leave by itself. */
#define LINGERING (1400 * NS_PER_MS)

/* What is known of a step while the trial is under way. */
struct cue {
    size_t server;
    int64_t request_id;
    struct buffer schema; /* Its tool's, if a matcher needs that. */
};

struct line_to {
    struct list arguments;
    struct client client;
    bool is_used;
    bool is_gone;
    size_t trace;
};

struct attempt {
    const struct errand *errand;
    struct trial *trial;
    struct cue *cues;
    struct line_to *servers;
    size_t listing; /* The server whose tools are being listed. */
    struct transcript transcript;
};

static int64_t ms_since(int64_t start)
{
    return (clock_monotonic() - start) / NS_PER_MS;
}

/* A failure of our own outranks the server's, which it may have caused. */
static void fail(struct trial *trial, enum trial_state state, const char *reason)
{
    if (state <= trial->state)
        return;
    trial->state = state;
    string_replace(&trial->reason, string_copy(reason));
}

static bool has_matcher(const struct step *step)
{
    for (size_t i = 0; i < step->binding_count; i++)
        if (step->bindings[i].kind != BINDING_LITERAL && step->bindings[i].kind != BINDING_CAPTURED)
            return true;
    return false;
}

static void note_tool(void *context, const struct json *tool)
{
    struct attempt *attempt = context;
    const struct steps *steps = attempt->errand->steps;
    const struct json *name = json_member(tool, "name");
    for (size_t i = 0; i < steps->count; i++) {
        struct cue *cue = &attempt->cues[i];
        if (cue->server != attempt->listing || !attempt->trial->steps[i].unlisted
            || !json_text_is(name, steps->items[i].tool))
            continue;
        attempt->trial->steps[i].unlisted = false;
        if (has_matcher(&steps->items[i]))
            buffer_append(&cue->schema, json_source(json_member(tool, "inputSchema")));
    }
}

static bool start_server(struct attempt *attempt, size_t index)
{
    const struct errand *errand = attempt->errand;
    struct registry_entry *entry = &errand->setup->servers[index];
    struct line_to *server = &attempt->servers[index];
    struct trial *trial = attempt->trial;
    AUTO_FREE char *file = errand_trace_file(errand->name, index);
    struct error err;
    list_take(&server->arguments, string_format("--trace=%s/%s", errand->run_folder, file));
    if (!errand_add_arguments(errand, &entry->policy, errand->patch, &server->arguments, &err)) {
        fail(trial, TRIAL_ERROR, err.message);
        return false;
    }
    server->trace = trial->trace_count;
    *ARRAY_PUSH(trial->traces, trial->trace_count) =
        (struct trial_trace){ .file = take_string(&file), .server = string_copy(entry->id) };

    server->client = (struct client){ .arguments = &server->arguments, .prefers_legacy = true };
    attempt->listing = index;
    if (client_start(&server->client, &err)
        && client_list_tools(&server->client, note_tool, attempt, &err))
        return true;
    AUTO_FREE char *reason = string_format("%s: %s", entry->id, err.message);
    fail(trial, TRIAL_NOT_STARTED, reason);
    return false;
}

static bool start_servers(struct attempt *attempt)
{
    int64_t start = clock_monotonic();
    for (size_t i = 0; i < attempt->errand->setup->server_count; i++)
        if (attempt->servers[i].is_used && !start_server(attempt, i))
            return false;
    attempt->trial->start_ms = ms_since(start);
    return true;
}

static void call_tool(struct attempt *attempt, size_t index, const struct json *arguments)
{
    struct cue *cue = &attempt->cues[index];
    struct line_to *server = &attempt->servers[cue->server];
    struct trial *trial = attempt->trial;
    struct call call = { .index = index,
                         .id = span_of("null"),
                         .tool = span_of(attempt->errand->steps->items[index].tool),
                         .arguments = json_source(arguments) };
    int64_t start = clock_monotonic();
    cue->request_id = server->client.last_id + 1;
    call.reply = client_call_tool(&server->client, call.tool, arguments);
    call.elapsed_ns = clock_monotonic() - start;
    call.outcome = client_outcome(call.reply);
    transcript_add(&attempt->transcript, index, &call);

    if (call.elapsed_ns / NS_PER_MS > trial->slowest_step_ms)
        trial->slowest_step_ms = call.elapsed_ns / NS_PER_MS;
    trial->timed_out |= call.outcome == OUTCOME_TIMEOUT;
    server->is_gone = client_server_ended(call.reply);
}

/* A step counts as sent only once its record is found in the trace. */
static void take_step(struct attempt *attempt, size_t index)
{
    const struct cue *cue = &attempt->cues[index];
    struct trial_step *record = &attempt->trial->steps[index];
    record->trace = attempt->servers[cue->server].trace;
    record->fate = STEP_SERVER_GONE;
    if (attempt->servers[cue->server].is_gone)
        return;
    if (attempt->trial->timed_out && attempt->errand->stops_at_timeout) {
        record->fate = STEP_AFTER_TIMEOUT;
        return;
    }
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err = { .message = "its arguments are not valid JSON" };
    const struct json *arguments = NULL;
    if (step_put_arguments(&attempt->errand->steps->items[index], &attempt->transcript,
                           json_parse(&reader, buffer_span(&cue->schema)), &text, &err))
        arguments = json_parse(&reader, buffer_span(&text));
    if (arguments) {
        call_tool(attempt, index, arguments);
    } else {
        record->fate = STEP_UNBOUND;
        record->reason = string_copy(err.message);
    }
}

/* Requests come in the order of the steps, so `next` only moves on. */
static void place_request(struct attempt *attempt, size_t server, const struct trace_record *record,
                          size_t *next)
{
    const struct trial *trial = attempt->trial;
    AUTO(embedded_free) struct embedded embedded = { 0 };
    const struct json *message = embedded_read(&embedded, record->fields, "msg");
    int64_t id;
    if (!json_member(message, "method") || !json_to_integer(json_member(message, "id"), &id))
        return;
    for (; *next < trial->step_count; ++*next) {
        const struct cue *cue = &attempt->cues[*next];
        if (cue->server != server || cue->request_id < id)
            continue;
        if (cue->request_id == id) {
            trial->steps[*next].fate = STEP_SENT;
            trial->steps[*next].seq = record->seq;
        }
        return;
    }
}

/* The trace, unlike an exit status, tells a server's failure from that of `run`. */
static bool read_trace(struct attempt *attempt, size_t server, const char *path)
{
    AUTO(trace_reader_close) struct trace_reader reader;
    struct error err;
    size_t next = 0;
    bool opened = trace_reader_open(&reader, path, &err), failed = true;
    for (struct trace_record record; opened && trace_read(&reader, &record, &err);) {
        const struct json *reason = json_member(record.fields, "reason");
        if (json_text_is(record.type, "end"))
            failed = json_text_is(reason, "failed") || json_text_is(reason, "trace-failed");
        else if (json_text_is(json_member(record.fields, "from"), "client"))
            place_request(attempt, server, &record, &next);
        attempt->trial->timed_out |= json_text_is(reason, "timeout");
    }
    return !failed && reader.state == TRACE_WHOLE;
}

static void finish_server(struct attempt *attempt, size_t index)
{
    struct line_to *server = &attempt->servers[index];
    struct trial *trial = attempt->trial;
    pid_t pid = server->client.connection.pid;
    if (pid > 0 && trial->state == TRIAL_RAN && !server->is_gone
        && (attempt->errand->hurries || trial->timed_out))
        kill(pid, SIGTERM);
    int64_t start = clock_monotonic();
    int status = client_finish(&server->client);
    trial->lingered |= clock_monotonic() - start > LINGERING;

    AUTO_FREE char *path =
        path_join(attempt->errand->run_folder, trial->traces[server->trace].file);
    bool cannot_run = status == EXIT_NOT_FOUND || status == EXIT_NOT_RUNNABLE;
    if (!read_trace(attempt, index, path) && !(cannot_run && trial->state == TRIAL_NOT_STARTED))
        fail(trial, TRIAL_ERROR, "`bellglass run` failed");

    /* Then it is the last that was started. */
    if (!disk_has(path) && server->trace + 1 == trial->trace_count) {
        free(trial->traces[server->trace].file);
        free(trial->traces[server->trace].server);
        trial->trace_count--;
    }
}

static bool assign_steps(struct attempt *attempt)
{
    const struct setup *setup = attempt->errand->setup;
    const struct steps *steps = attempt->errand->steps;
    struct trial *trial = attempt->trial;
    for (size_t i = 0; i < steps->count; i++) {
        *ARRAY_PUSH(trial->steps, trial->step_count) = (struct trial_step){
            .id = string_copy(steps->items[i].id), .seq = -1, .unlisted = true
        };
        size_t server = attempt->cues[i].server = setup_server_of(setup, &steps->items[i]);
        if (server == setup->server_count) {
            fail(trial, TRIAL_ERROR, "a step is not for exactly one server");
            return false;
        }
        attempt->servers[server].is_used = true;
    }
    return true;
}

void errand_try(const struct errand *errand, struct trial *trial)
{
    size_t count = errand->steps->count;
    AUTO_FREE struct cue *cues = memory_new(count + 1, sizeof(*cues));
    AUTO_FREE struct line_to *servers = memory_new(errand->setup->server_count, sizeof(*servers));
    struct attempt attempt = { errand, trial, cues, servers, .transcript.steps = errand->steps };
    transcript_start(&attempt.transcript);
    if (assign_steps(&attempt) && start_servers(&attempt))
        for (size_t i = 0; i < count; i++)
            take_step(&attempt, i);
    if (errand->steps_taken)
        errand->steps_taken();
    for (size_t i = 0; i < errand->setup->server_count; i++) {
        if (servers[i].client.arguments)
            finish_server(&attempt, i);
        list_free(&servers[i].arguments);
    }
    for (size_t i = 0; i < count; i++)
        buffer_free(&cues[i].schema);
    transcript_free(&attempt.transcript);
}
