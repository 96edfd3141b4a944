#include "common/trace/store.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sign/signature.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

#define NUMBERED_NAMES_MAX 1000000U
#define NAME_ANOTHER_PLACE "Choose a place that you may write with --trace-dir DIR."

char *trace_default_folder(void)
{
    AUTO_FREE char *state = path_xdg("XDG_STATE_HOME", ".local/state");
    return path_join(state, "traces");
}

static void make_id(char id[TRACE_ID_SIZE + 1], int64_t wall)
{
    struct timestamp stamp = clock_format(wall);
    size_t size = 0;
    for (const char *at = stamp.text; *at; at++)
        if (!strchr("-:.", *at))
            id[size++] = *at;
    snprintf(id + size, TRACE_ID_SIZE + 1 - size, "-%08x", randombytes_random());
}

static char *wanted_path(const char *id, const char *file, const char *folder, struct error *err)
{
    AUTO_FREE char *current = disk_current_folder();
    AUTO_FREE char *usual = folder ? NULL : trace_default_folder();
    AUTO_FREE char *named = string_format("%s/%s" TRACE_SUFFIX, folder ? folder : usual, id);
    AUTO_FREE char *path = path_expand(current ? current : "/", file ? file : named);
    if (path_is_folder(path) || !*path_name(path)) {
        error_store(err, ERROR_USAGE, "the trace %s would be a folder", path);
        error_store_recovery(err, "Name a file with --trace, or a folder with --trace-dir.");
        return NULL;
    }
    AUTO_FREE char *parent = path_parent(path);
    if (!io_make_folders(parent, err))
        return NULL;
    AUTO_FREE char *real = path_resolve_existing(parent);
    return path_join(real, path_name(path));
}

/* run.jsonl.zst, then run-2.jsonl.zst, and so on. */
static char *numbered(const char *path, unsigned number)
{
    if (number == 1)
        return string_copy(path);
    const char *dot = strrchr(path_name(path), '.');
    size_t stem = dot && dot > path_name(path) ? (size_t)(dot - path) : strlen(path);
    if (span_ends_with(span_of(path), TRACE_SUFFIX))
        stem = strlen(path) - strlen(TRACE_SUFFIX);
    return string_format("%.*s-%u%s", (int)stem, path, number, path + stem);
}

/* The lock tells others that the writer is alive. The journal's mapping keeps it. */
static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
    return fd;
}

static bool is_there(const char *path)
{
    return disk_lstat(path, &(struct stat){ 0 });
}

/* The trace is looked for again, because an earlier one's journal goes when that closes. */
static bool claim(struct trace_files *files)
{
    /* Whatever has the name of the trace's signature takes the trace's name too. */
    AUTO_FREE char *signature = string_format("%s" SIGNATURE_SUFFIX, files->path);
    if (!is_there(signature) && !is_there(files->path)) {
        files->journal_fd = create(files->journal_path);
        if (files->journal_fd < 0 || !is_there(files->path))
            return files->journal_fd >= 0;
        unlink(files->journal_path);
        close_fd(&files->journal_fd);
    }
    errno = EEXIST;
    return false;
}

static bool cannot_create(const struct trace_files *files, struct error *err)
{
    error_store_errno(err, "cannot create the trace %s", files->path);
    return error_advise(err, NAME_ANOTHER_PLACE);
}

bool trace_files_claim(struct trace_files *files, const char *file, const char *folder,
                       int64_t wall, struct error *err)
{
    *files = (struct trace_files){ .journal_fd = -1 };
    make_id(files->id, wall);
    AUTO_FREE char *wanted = wanted_path(files->id, file, folder, err);
    for (unsigned number = 1; wanted; number++) {
        string_replace(&files->path, numbered(wanted, number));
        string_replace(&files->journal_path, string_format("%s" TRACE_JOURNAL_SUFFIX, files->path));
        if (claim(files))
            return true;
        if (errno != EEXIST || number == NUMBERED_NAMES_MAX) {
            cannot_create(files, err);
            break;
        }
    }
    free(take_string(&files->path));
    free(take_string(&files->journal_path));
    if (err->recovery[0] == '\0')
        error_store_recovery(err, NAME_ANOTHER_PLACE);
    return false;
}

int trace_files_create(const struct trace_files *files, struct error *err)
{
    int fd = create(files->path);
    if (fd < 0)
        cannot_create(files, err);
    return fd;
}

static bool is_locked(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct flock lock = { .l_type = F_RDLCK };
    if (fd < 0) {
        disk_check_answer(path);
        return errno != ENOENT;
    }
    return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

bool trace_may_be_live(const char *path)
{
    AUTO_FREE char *journal = string_format("%s" TRACE_JOURNAL_SUFFIX, path);
    return is_locked(path) || is_locked(journal);
}
