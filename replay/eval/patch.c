#include "replay/eval/patch.h"

#include "common/path.h"
#include "common/trace/reader.h"
#include "replay/tree.h"

#include <fcntl.h>
#include <sys/stat.h>

static char *member_text(const struct json *record, const char *name)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span bytes;
    return json_member_bytes(record, name, &scratch, &bytes) ? span_copy(bytes) : NULL;
}

/* `exec` keeps only the bytes of plain files. The trace has the rest: run bits, links, folders. */
static bool restore(const char *root, const char *patch, const struct json *change)
{
    const struct json *entry = json_member(change, "entry");
    bool is_executable = json_is_true(json_member(change, "executable"));
    AUTO_FREE char *target = member_text(change, "target");
    AUTO_FREE char *source = member_text(change, "source");
    if (!target || !path_within(span_of(target), root) || strcmp(target, root) == 0
        || !(is_executable || source || json_text_is(entry, "folder")))
        return true;
    AUTO_CLOSE int parent = tree_open_parent(patch, target + strlen(root) + 1);
    const char *name = path_name(target);
    if (source)
        return symlinkat(source, parent, name) == 0;
    if (!is_executable)
        return mkdirat(parent, name, 0700) == 0 || errno == EEXIST;
    AUTO_CLOSE int file = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    return file >= 0 && fchmod(file, 0700) == 0;
}

bool patch_complete(const char *root, const char *patch, const char *trace, struct error *err)
{
    AUTO(trace_reader_close) struct trace_reader reader;
    if (!trace_reader_open(&reader, trace, err))
        return false;
    for (struct trace_record record; trace_read(&reader, &record, err);) {
        if (json_text_is(record.type, "change") && !restore(root, patch, record.fields))
            return error_errno(err, "cannot keep all that was made");
        if (json_text_is(record.type, "gap")
            && json_text_is(json_member(record.fields, "reason"), "changes-unlisted"))
            return error_set(err, ERROR_HOST, "cannot list all that was made");
    }
    return reader.state == TRACE_WHOLE || error_set(err, ERROR_HOST, "the trace is not whole");
}
