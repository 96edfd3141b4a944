#include "tests/unit/support/folder.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/trace/reader.h"

#include <fcntl.h>

static struct list kept;
static struct list notices;

struct trace_writer *folder_start(const char *header, const char **path)
{
    struct error err = { 0 };
    struct trace_options options = { .folder = FOLDER,
                                     .file_bytes_max = UINT64_MAX,
                                     .notices = &notices };
    struct trace_writer *trace = trace_create(&options, &err);
    ck_assert_msg(trace != NULL, "%s", err.message);
    json_put_source(trace_begin_header(trace), NULL, span_of(sample_json(header)));
    ck_assert(trace_commit(trace) == 0 && trace_start(trace, &err));
    list_add(&kept, trace_path(trace));
    *path = kept.items[kept.count - 1];
    return trace;
}

const char *folder_notices(void)
{
    struct buffer text = { 0 };
    for (size_t i = 0; i < notices.count; i++)
        buffer_format(&text, "%s\n", notices.items[i]);
    list_free(&notices);
    buffer_string(&text);
    list_take(&kept, text.data);
    return text.data;
}

const char *folder_add(const char *tool)
{
    const char *path;
    struct trace_writer *trace = folder_start(SAMPLE_TRACED, &path);
    sample_reply(trace, sample_call(trace, tool, "{}"), "'result':{}");
    sample_close(trace);
    return path;
}

struct span folder_bytes(const char *path)
{
    struct buffer bytes = { 0 };
    struct error err;
    ck_assert(io_read_file(path, 64 * MIB, &bytes, &err));
    buffer_string(&bytes);
    list_take(&kept, bytes.data);
    return buffer_span(&bytes);
}

void folder_append(const char *path, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    ck_assert(fd >= 0 && io_write_all(fd, text, strlen(text)));
}

/* The call is added once the writer is gone, so that no timer decides where it ends up. */
const char *folder_add_crashed(void)
{
    const char *path;
    trace_abandon(folder_start(SAMPLE_TRACED, &path));
    folder_fill_journal(path,
                        "{'seq':1,'ns':1,'type':'message','from':'client','action':'forwarded',"
                        "'msg':{'id':1,'method':'tools/call','params':{'name':'last_words'}}}\n");
    return path;
}

void folder_fill_journal(const char *trace, const char *records)
{
    AUTO_FREE char *path = string_format("%s" TRACE_JOURNAL_SUFFIX, trace);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    struct journal_head head;
    size_t size = strlen(records);
    ck_assert(io_read_all(fd, &head, sizeof(head)));
    ck_assert(pwrite(fd, sample_json(records), size, (off_t)(head.ring_offset + head.end)) > 0);
    head.end += size;
    ck_assert(pwrite(fd, &head, sizeof(head), 0) > 0);
}
