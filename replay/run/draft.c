#include "replay/run/draft.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sign/signature.h"
#include "common/trace/format.h"
#include "replay/run/manifest.h"
#include "replay/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define PARTIAL_SUFFIX ".partial"

/* Where a file system has no locks, this fails, and no draft is ever taken for abandoned. */
static int lock_folder(const char *path, int how)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, how)) == 0 ? take_fd(&fd) : -1;
}

static void sweep(const char *runs)
{
    AUTO(list_free) struct list names = { 0 };
    tree_names(runs, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (!span_matches(span_of(names.items[i]), ".2*T*Z-*" PARTIAL_SUFFIX))
            continue;
        AUTO_FREE char *path = path_join(runs, names.items[i]);
        AUTO_CLOSE int lock = lock_folder(path, LOCK_EX | LOCK_NB);
        if (lock >= 0)
            tree_remove(path);
    }
}

/* Takes `runs` one folder down. */
static bool enter(struct draft *draft, const char *name, bool trusted, struct error *err)
{
    AUTO_FREE char *above = take_string(&draft->runs);
    AUTO_FREE char *path = path_join(above ? above : draft->folder, name);
    draft->made_runs = mkdir(path, 0700) == 0;
    if ((!draft->made_runs && errno != EEXIST) || !(draft->runs = disk_real_path(path))) {
        error_store_errno(err, "cannot make the folder %s", path);
        return error_advise(err, "Put the evaluation in a folder that you may write.");
    }
    if (trusted || strcmp(draft->runs, path) == 0)
        return true;
    error_store(err, ERROR_USAGE, "%s is a link to %s", path, draft->runs);
    return error_advise(err, "Remove it. If you made it yourself, pass --trust.");
}

/* The id has the form of a trace's. */
void draft_date(struct draft *draft, int64_t wall, const struct digest *origin)
{
    struct timestamp time = clock_format(wall);
    AUTO(buffer_free) struct buffer digits = { 0 };
    for (const char *at = time.text; *at; at++)
        if (!strchr("-:.", *at))
            buffer_append_byte(&digits, *at);
    string_replace(&draft->run.id,
                   string_format("%s-%.8s", buffer_string(&digits), digest_format(origin).hex));
    string_replace(&draft->run.time, string_copy(time.text));
}

bool draft_open_in(struct draft *draft, const char *folder, const char *name, bool trusted,
                   struct error *err)
{
    struct digest chance;
    randombytes_buf(&chance, sizeof(chance));
    *draft = (struct draft){ .run = { .version = string_copy(BELLGLASS_VERSION) },
                             .folder = string_copy(folder),
                             .lock = -1 };
    draft_date(draft, clock_wall(), &chance);
    for (struct span part, rest = span_of(name); span_split(&rest, '/', &part);) {
        AUTO_FREE char *step = span_copy(part);
        if (!enter(draft, step, trusted, err))
            return false;
    }

    /* Another process must not sweep between this one's mkdir and its lock. */
    AUTO_CLOSE int turn = lock_folder(draft->runs, LOCK_EX);
    if (turn >= 0)
        sweep(draft->runs);
    AUTO_FREE char *path = string_format("%s/.%s" PARTIAL_SUFFIX, draft->runs, draft->run.id);
    if (mkdir(path, 0700) < 0)
        return error_errno(err, "cannot make a run in %s", draft->runs);
    draft->lock = lock_folder(path, LOCK_EX);
    draft->run.path = take_string(&path);
    draft->work = run_path(&draft->run, "work");
    AUTO_FREE char *traces = run_path(&draft->run, RUN_TRACES);
    return io_make_folders(draft->work, err) && io_make_folders(traces, err);
}

bool draft_open(struct draft *draft, const char *folder, bool trusted, struct error *err)
{
    return draft_open_in(draft, folder, RUNS_FOLDER, trusted, err);
}

bool draft_add_file(struct draft *draft, const char *name, struct span content, struct error *err)
{
    return tree_write(draft->run.path, name, content, 0600)
        || error_errno(err, "cannot write %s/%s", draft->run.path, name);
}

static bool sign(const struct run *run, const char *name, const struct secret_key *key,
                 struct error *err)
{
    AUTO_FREE char *path = run_path(run, name);
    AUTO(signer_free) struct signer signer = { 0 };
    AUTO(buffer_free) struct buffer block = { 0 };
    struct running_hash *hash = signer_start(&signer, key);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count;
    for (; (count = io_read_some(fd, &block, 64 * KIB)) > 0; block.size = 0)
        running_hash_add(hash, buffer_span(&block));
    if (count < 0)
        return error_errno(err, "cannot read %s", path);
    return signer_reserve(&signer, path, err) && signer_finish(&signer, err);
}

static bool list_traces(const struct run *run, const struct secret_key *key, struct list *files,
                        struct error *err)
{
    AUTO_FREE char *folder = run_path(run, RUN_TRACES);
    AUTO(list_free) struct list names = { 0 };
    if (!tree_names(folder, &names))
        return error_errno(err, "cannot read %s", folder);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *name = path_join(RUN_TRACES, names.items[i]);
        list_add(files, name);
        if (!key || !span_ends_with(span_of(name), TRACE_SUFFIX))
            continue;
        if (!sign(run, name, key, err))
            return false;
        list_take(files, string_format("%s" SIGNATURE_SUFFIX, name));
    }
    return true;
}

static bool digest_files(struct run *run, const struct secret_key *key, struct error *err)
{
    AUTO(list_free) struct list names = { 0 };
    if (!tree_names(run->path, &names))
        return error_errno(err, "cannot read %s", run->path);
    if (!list_traces(run, key, &names, err))
        return false;
    list_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], RUN_TRACES) == 0 || strcmp(names.items[i], RUN_CHANGES) == 0)
            continue;
        AUTO_FREE char *path = run_path(run, names.items[i]);
        struct run_file *file = ARRAY_PUSH(run->files, run->file_count);
        file->name = string_copy(names.items[i]);
        if (!digest_file(path, &file->digest, err))
            return false;
    }
    return manifest_link_traces(run)
        || error_set(err, ERROR_HOST, "a trace has gone from %s", run->path);
}

bool draft_seal(struct draft *draft, const struct secret_key *key, struct error *err)
{
    struct run *run = &draft->run;
    tree_remove(draft->work);
    if (!digest_files(run, key, err))
        return false;
    AUTO(buffer_free) struct buffer manifest = { 0 };
    manifest_write(run, &manifest);
    run->seal = digest_of(buffer_span(&manifest));
    AUTO_FREE char *seal = string_format("%s\n", digest_format(&run->seal).named);
    return draft_add_file(draft, RUN_MANIFEST, buffer_span(&manifest), err)
        && (!key || sign(run, RUN_MANIFEST, key, err))
        && draft_add_file(draft, RUN_SEAL, span_of(seal), err);
}

bool draft_publish(struct draft *draft, struct error *err)
{
    AUTO_FREE char *path = path_join(draft->runs, draft->run.id);
    if (rename(draft->run.path, path) < 0)
        return error_errno(err, "cannot name the run %s", path);
    string_replace(&draft->run.path, take_string(&path));
    draft->published = true;
    return true;
}

void draft_close(struct draft *draft)
{
    if (!draft->folder)
        return;
    if (draft->run.path && !draft->published)
        tree_remove(draft->run.path);
    if (draft->made_runs && draft->runs && !draft->published)
        rmdir(draft->runs);
    close_fd(&draft->lock);
    run_free(&draft->run);
    free(draft->folder);
    free(draft->runs);
    free(draft->work);
    *draft = (struct draft){ 0 };
}
