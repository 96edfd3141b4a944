/* Runs the evaluation's `build` confined, and turns what it made into a patch. */
#include "replay/eval/errand.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/reader.h"
#include "replay/setup/mutants.h"
#include "replay/tree.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

static bool run_exec(const struct errand *errand, const char *source, const char *trace,
                     int *status, struct error *err)
{
    AUTO(list_free) struct list argv = { 0 };
    char *program = path_program("bellglass", err);
    if (!program)
        return false;
    list_take(&argv, program);
    list_add(&argv, "exec");
    list_take(&argv, string_format("--trace=%s", trace));
    list_take(&argv, string_format("--keep-workspace=%s", errand->patch));
    if (!errand_add_arguments(errand, &errand->setup->build, source, &argv, err))
        return false;
    pid_t pid;
    errno = posix_spawn(&pid, program, NULL, NULL, argv.items, environ);
    if (errno != 0 || TEMP_FAILURE_RETRY(waitpid(pid, status, 0)) < 0)
        return error_errno(err, "cannot start the build");
    *status = WIFEXITED(*status) ? WEXITSTATUS(*status) : EXIT_OWN_FAILURE;
    return true;
}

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

bool errand_complete_patch(const char *root, const char *patch, const char *trace,
                           struct error *err)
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

static bool build(const struct errand *errand, int *status, struct error *err)
{
    const char *root = errand->setup->root;
    const struct mutant *mutant = errand->mutant;
    AUTO_FREE char *source = string_format("%s/%s.source", errand->work_folder, errand->name);
    AUTO_FREE char *trace = string_format("%s" TRACE_SUFFIX, source);
    bool done = io_make_folders(source, err) && (!mutant || mutant_write(mutant, root, source, err))
        && run_exec(errand, source, trace, status, err)
        && (*status != 0
            || (errand_complete_patch(root, errand->patch, trace, err)
                && (!mutant || mutant_write(mutant, root, errand->patch, err))));
    tree_remove(source);
    tree_remove(trace);
    return done;
}

void errand_build(const struct errand *errand, struct trial *outcome)
{
    int64_t start = clock_monotonic();
    struct error err;
    int status = 0;
    if (!build(errand, &status, &err)) {
        outcome->state = TRIAL_ERROR;
        outcome->reason = string_copy(err.message);
    } else if (status != 0) {
        outcome->state = status == EXIT_OWN_FAILURE ? TRIAL_ERROR : TRIAL_NOT_BUILT;
        outcome->reason = string_format("the build exited with status %d", status);
    }
    outcome->start_ms = (clock_monotonic() - start) / NS_PER_MS;
}
