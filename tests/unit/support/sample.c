#include "tests/unit/support/sample.h"

#include "common/front/main.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/trace/frame_writer.h"
#include "tests/unit/support/requote.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static struct list kept;

const char *sample_json(const char *text)
{
    list_take(&kept, requote(string_copy(text)));
    return kept.items[kept.count - 1];
}

/* Each assertion costs Check a write, so the helpers that run in long loops use this. */
static int64_t commit(struct trace_writer *trace)
{
    int64_t seq = trace_commit(trace);
    if (seq < 0)
        ck_abort_msg("the sample trace cannot be written");
    return seq;
}

struct trace_writer *sample_start(const char *name, const char *header)
{
    struct error err;
    struct trace_options options = { .file = test_path(name),
                                     .record_bytes_max = 16 * MIB,
                                     .file_bytes_max = UINT64_MAX };
    struct trace_writer *trace = trace_create(&options, &err);
    ck_assert_ptr_nonnull(trace);
    json_put_source(trace_begin_header(trace), NULL, span_of(sample_json(header)));
    commit(trace);
    ck_assert(trace_start(trace, &err));
    return trace;
}

int64_t sample_add(struct trace_writer *trace, const char *type, const char *members, ...)
{
    AUTO_FREE char *text = NULL;
    va_list values;
    va_start(values, members);
    int size = vasprintf(&text, members, values);
    va_end(values);
    if (size < 0)
        memory_fail();
    json_put_source(trace_begin(trace, type), NULL, span_of(requote(text)));
    return commit(trace);
}

int64_t sample_call(struct trace_writer *trace, const char *tool, const char *arguments)
{
    return sample_add(trace, "message",
                      "'from':'client','to':'server','action':'forwarded','msg':{'id':7,"
                      "'method':'tools/call','params':{'name':'%s','arguments':%s}}",
                      tool, arguments);
}

int64_t sample_reply(struct trace_writer *trace, int64_t request, const char *answer)
{
    return sample_add(trace, "message",
                      "'from':'server','to':'client','action':'forwarded','request':%" PRId64
                      ",'msg':{'id':7,%s}",
                      request, answer);
}

int64_t sample_read(struct trace_writer *trace, const char *path, const char *zone)
{
    bool refused = strcmp(zone, "outside") == 0 || strcmp(zone, "hidden") == 0;
    return sample_add(trace, "syscall", "'kind':'read','target':'%s','zone':'%s','allowed':%s",
                      path, zone, refused ? "false" : "true");
}

void sample_close(struct trace_writer *trace)
{
    struct error err;
    json_put_string(trace_begin_end(trace), "reason", "client-closed");
    ck_assert(trace_close(trace, &err));
}

const char *sample_forge(const char *name, struct span records)
{
    const char *path = test_file(name, span_of(""));
    struct frame_writer writer = { .fd = open(path, O_WRONLY | O_CLOEXEC) };
    ck_assert_uint_gt(frame_write(&writer, records), 0);
    frame_writer_free(&writer);
    return path;
}

const char *sample_run(const struct command *command, int status, ...)
{
    AUTO(list_free) struct list words = { 0 };
    va_list values;
    va_start(values, status);
    for (const char *word; (word = va_arg(values, const char *));)
        list_add(&words, word);
    va_end(values);

    const char *path = test_file("stdout", span_of(""));
    fflush(stdout);
    AUTO_CLOSE int out = dup(STDOUT_FILENO);
    AUTO_CLOSE int errors = dup(STDERR_FILENO);
    AUTO_CLOSE int capture = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    ck_assert(dup2(capture, STDOUT_FILENO) >= 0 && dup2(capture, STDERR_FILENO) >= 0);
    int actual = main_run(command, words.items);
    ck_assert(dup2(out, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0);

    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err;
    ck_assert(io_read_file(path, 1024 * MIB, &text, &err));
    ck_assert_msg(actual == status, "exit %d, not %d: %.1500s", actual, status,
                  buffer_string(&text));
    list_add(&kept, buffer_string(&text));
    return kept.items[kept.count - 1];
}

size_t sample_count(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}
