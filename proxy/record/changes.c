#include "proxy/record/changes.h"

#include "common/digest.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/record/record.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

void change_start_hash(struct change_record *change)
{
    change->hashing = true;
    change->hashed = 0;
    crypto_generichash_blake2b_init(&change->hash, NULL, 0, DIGEST_SIZE);
}

void change_absorb(struct change_record *change, struct span content)
{
    change->hashed += (int64_t)content.size;
    crypto_generichash_blake2b_update(&change->hash, (const void *)content.data, content.size);
}

static const char *entry_name(int64_t mode)
{
    if (S_ISREG(mode))
        return "file";
    if (S_ISDIR(mode))
        return "folder";
    return S_ISLNK(mode) ? "link" : "other";
}

void change_write(struct change_record *change, struct trace_writer *trace)
{
    static const char *const kinds[] = {
        [CHANGE_CREATED] = "created", [CHANGE_CHANGED] = "changed", [CHANGE_DELETED] = "deleted"
    };

    struct json_writer *json = trace_begin(trace, "change");
    json_put_string(json, "kind", kinds[change->kind]);
    json_put_bytes(json, "target", buffer_span(&change->target));
    json_put_string(json, "zone", change->zone);
    if (change->kind != CHANGE_DELETED)
        json_put_string(json, "entry", entry_name(change->mode));
    if (S_ISREG(change->mode))
        json_put_integer(json, "size", change->size);
    if (S_ISREG(change->mode) && (change->mode & S_IXUSR))
        json_put_boolean(json, "executable", true);
    if (change->hashing && change->hashed == change->size) {
        struct digest digest;
        crypto_generichash_blake2b_final(&change->hash, digest.bytes, DIGEST_SIZE);
        json_put_string(json, "digest", digest_format(&digest).named);
    }
    if (S_ISLNK(change->mode))
        json_put_bytes(json, "source", buffer_span(&change->link));
    trace_commit(trace);
}

void change_free(struct change_record *change)
{
    buffer_free(&change->target);
    buffer_free(&change->link);
}

static bool is_empty_folder(const char *path)
{
    DIR *folder = disk_open_folder(path);
    bool is_empty = folder && !disk_next_entry(folder, path);
    return folder && closedir(folder) == 0 && is_empty;
}

bool changes_keep_in(struct changes *changes, const char *folder, struct error *err)
{
    AUTO_FREE char *path = path_resolve_existing(folder);
    if (!io_make_folders(path, err))
        return false;
    if (!is_empty_folder(path)) {
        error_store(err, ERROR_USAGE, "cannot keep the changes in %s, which is no empty folder",
                    path);
        return error_advise(err, "Name a new folder, so that nothing is overwritten.");
    }
    changes->keep_file = -1;
    changes->keep_folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    changes->keep_path = take_string(&path);
    return changes->keep_folder >= 0 || error_errno(err, "cannot open %s", changes->keep_path);
}

static void note_keep_failure(struct changes *changes)
{
    if (changes->keep_failed)
        return;
    changes->keep_failed = true;
    error_store_errno(&changes->keep_failure, "cannot keep %s in %s",
                      buffer_string(&changes->current.target), changes->keep_path);
    if (changes->keep_failure.number == EFBIG)
        error_store_recovery(&changes->keep_failure,
                             "Kept files must fit in diskMiB, holes included. Raise it with "
                             "--limit diskMiB=N.");
}

/* Only plain files and folders are made, so no later reader is led elsewhere, or runs anything. */
static int create_kept(int top, struct span relative)
{
    AUTO_CLOSE int folder = fcntl(top, F_DUPFD_CLOEXEC, 0);
    for (struct span part; span_split(&relative, '/', &part);) {
        AUTO_FREE char *name = span_copy(part);
        errno = EINVAL;
        if (strcmp(name, "..") == 0)
            return -1;
        if (relative.size == 0)
            return openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (mkdirat(folder, name, 0700) < 0 && errno != EEXIST)
            return -1;
        AUTO_CLOSE int above = take_fd(&folder);
        folder = openat(above, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return -1;
}

static void close_current(struct changes *changes)
{
    if (changes->is_open)
        change_write(&changes->current, changes->trace);
    if (changes->keep_path)
        close_fd(&changes->keep_file);
    changes->is_open = false;
}

static void open_change(struct changes *changes, const struct event *event)
{
    struct change_record *change = &changes->current;
    change->target.size = change->link.size = 0;
    buffer_append(&change->target, event->target);
    buffer_append(&change->link, event->detail);
    change->kind = (enum change)event->head.change.kind;
    change->zone = "workspace";
    change->mode = event->head.change.mode;
    change->size = event->head.change.size;
    change->hashing = false;
    changes->is_open = true;
    if (event->head.change.has_content)
        change_start_hash(change);

    const char *folder = changes->plan->launch.folder;
    bool is_inside = path_within(event->target, folder);
    struct span name = span_skip(event->target, is_inside ? strlen(folder) + 1 : 0);
    if (changes->count++ == 0 || (changes->example_is_folder && !S_ISDIR(change->mode))) {
        changes->example.size = 0;
        buffer_append(&changes->example, name);
        changes->example_is_folder = S_ISDIR(change->mode);
    }
    errno = EFBIG;
    if (changes->keep_path && is_inside && S_ISREG(change->mode)
        && (!change->hashing || (changes->keep_file = create_kept(changes->keep_folder, name)) < 0))
        note_keep_failure(changes);
}

void changes_take(struct changes *changes, const struct event *event)
{
    if (event->head.type == EVENT_CONTENT) {
        if (changes->is_open && changes->current.hashing)
            change_absorb(&changes->current, event->detail);
        if (changes->keep_path && changes->keep_file >= 0
            && !io_write_all(changes->keep_file, event->detail.data, event->detail.size))
            note_keep_failure(changes);
        return;
    }
    close_current(changes);
    if (event->head.change.kind == CHANGE_UNKNOWN)
        record_gap(changes->trace, 1, "changes-unlisted");
    else
        open_change(changes, event);
}

bool changes_finish(struct changes *changes, struct error *err)
{
    close_current(changes);
    if (changes->keep_failed)
        *err = changes->keep_failure;
    return !changes->keep_failed;
}

void changes_free(struct changes *changes)
{
    change_free(&changes->current);
    buffer_free(&changes->example);
    if (changes->keep_path)
        close_fd(&changes->keep_folder);
    free(changes->keep_path);
}
