/*
 * The messages to and from the supervisor. The first byte says what follows:
 *
 *     L  a launch                  B  the BPF program's reports, each after a byte with its size
 *     E  events, as on the pipe    T  events as lines: a digit for each number, then three texts
 *
 * Events go through the real recorder, into a trace.
 */
#include "common/memory.h"
#include "proxy/record/record.h"
#include "supervisor/gateway/cursor.h"
#include "supervisor/tracer/flights.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/secret.h"
#include "tests/fuzz/support/traces.h"

#include <fcntl.h>

#define TRACE "recorded" TRACE_SUFFIX

static struct policy policy;
static struct plan plan = { .policy = &policy };
static struct buffer stderr_text;

void fuzz_prepare(void)
{
    policy_init(&policy);
    list_add(&policy.environment, SECRET_NAME);
    list_add(&policy.secret_keys, SECRET_NAME);
    plan.launch.folder = string_copy("/work");
    plan.home = string_copy("/home/ann");
    list_add(&plan.launch.environment, SECRET_NAME "=" SECRET_VALUE);
    list_add(&plan.launch.hosts, "api.test:443");
    launch_add_mount(&plan.launch, MOUNT_LINK, "/lib", "usr/lib");
    launch_add_mount(&plan.launch, MOUNT_SCRATCH, "/tmp", NULL);
    launch_add_mount(&plan.launch, MOUNT_SYSTEM, "/usr", "/usr");
    launch_add_mount(&plan.launch, MOUNT_WORKSPACE, "/work", "/work");
    launch_add_mount(&plan.launch, MOUNT_MASK, "/work/.env", NULL);
}

static void check_launch(struct span bytes)
{
    AUTO(launch_free) struct launch launch = { 0 };
    AUTO(buffer_free) struct buffer again = { 0 };
    struct error err;
    fuzz_write("launch", bytes);
    fuzz_write("again", span_of(""));
    AUTO_CLOSE int in = open("launch", O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int out = open("again", O_WRONLY | O_CLOEXEC);
    if (!launch_receive(in, &launch, &err))
        return;
    REQUIRE(launch_send(out, &launch, &err), err.message);
    fuzz_read("again", &again);

    size_t magic = 32; /* What follows its NUL is not read. */
    REQUIRE(span_equals(span_skip(buffer_span(&again), magic),
                        span_skip(span_head(bytes, again.size), magic)),
            "a launch is sent as it was read");
}

static void append_stderr(const struct json *record)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text;
    REQUIRE(json_member_bytes(record, "text", &scratch, &text), "stderr has its text");
    buffer_append(&stderr_text, text);
}

static void check_record(const struct trace_record *record)
{
    REQUIRE(!secret_is_in(record->fields), "the secret is masked");
    if (record->kind == RECORD_STDERR)
        append_stderr(record->fields);
    else if (record->kind == RECORD_HEADER)
        stderr_text.size = 0;
    const struct json *target = json_member(record->fields, "target");
    const struct json *kind = json_member(record->fields, "kind");
    if (record->kind == RECORD_SYSCALL && json_text_is(kind, "read")
        && json_text_is(target, "/work/.env"))
        REQUIRE(!json_is_true(json_member(record->fields, "allowed")), "a hidden file is denied");
}

static void take_event(struct recorder *recorder, const struct event *event)
{
    if (event->head.type == EVENT_SYSCALL)
        record_syscall(recorder, event);
    else if (event->head.type == EVENT_NET)
        record_net(recorder, event);
    else if (event->head.type == EVENT_CHANGE || event->head.type == EVENT_CONTENT)
        changes_take(&recorder->changes, event);
    else
        record_stderr(recorder, event->target);
}

/* Returns what is left after the last sound event. */
static struct span record_events(struct span rest)
{
    struct error err;
    struct trace_options options = { .file = TRACE,
                                     .record_bytes_max = MIB,
                                     .file_bytes_max = UINT64_MAX };
    fuzz_remove(TRACE);
    fuzz_remove(TRACE TRACE_JOURNAL_SUFFIX);
    struct trace_writer *trace = trace_create(&options, &err);
    REQUIRE(trace, err.message);
    AUTO(recorder_free)
    struct recorder recorder = { .trace = trace,
                                 .plan = &plan,
                                 .changes = { .trace = trace, .plan = &plan } };
    privacy_guard(&recorder.privacy, &plan, trace);
    trace_begin_header(trace);
    REQUIRE(trace_commit(trace) == 0 && trace_start(trace, &err), "the trace starts");
    for (struct event event; event_take(&rest, &event) == EVENT_TAKEN;)
        take_event(&recorder, &event);
    REQUIRE(recorder_finish(&recorder, &err), err.message);
    trace_begin_end(trace);
    REQUIRE(trace_close(trace, &err), err.message);
    REQUIRE(traces_read(TRACE, check_record) == TRACE_WHOLE, "no event spoils the trace");
    REQUIRE(!span_contains(buffer_span(&stderr_text), span_of(SECRET_VALUE)),
            "the secret is masked where it comes in pieces");
    return rest;
}

static void check_reports(struct span bytes)
{
    static struct flights flights;
    AUTO(buffer_free) struct buffer events = { 0 };
    for (struct cursor cursor = { .rest = bytes }; cursor.rest.size > 0;)
        flights_take(&flights, cursor_counted(&cursor, 1), &events);
    flights_give_up(&flights, INT64_MAX, &events);
    REQUIRE(flights.count == 0, "every call ends");
    REQUIRE(record_events(buffer_span(&events)).size == 0, "the proxy can read each event");
}

static void append_line(struct buffer *events, struct span line)
{
    struct event event = { .name = span_of(""), .target = span_of(""), .detail = span_of("") };
    struct span digits = span_of("");
    int64_t numbers[offsetof(struct event_head, sizes) / sizeof(int64_t)] = { 0 };
    span_split(&line, '\t', &digits);
    for (size_t i = 0; i < size_min(digits.size, COUNT(numbers)); i++)
        numbers[i] = digits.data[i] - '0';
    memcpy(&event.head, numbers, sizeof(numbers));
    span_split(&line, '\t', &event.name);
    span_split(&line, '\t', &event.target);
    span_split(&line, '\t', &event.detail);
    event_append(events, &event);
}

void fuzz_one(struct span input)
{
    AUTO(buffer_free) struct buffer events = { 0 };
    struct span rest = span_skip(input, 1);
    if (span_starts_with(input, "L")) {
        check_launch(rest);
    } else if (span_starts_with(input, "B")) {
        check_reports(rest);
    } else if (span_starts_with(input, "E")) {
        record_events(rest);
    } else if (span_starts_with(input, "T")) {
        for (struct span line; span_split(&rest, '\n', &line);)
            append_line(&events, line);
        record_events(buffer_span(&events));
    }
}
