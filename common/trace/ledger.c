#include "common/trace/ledger.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "common/path.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#define HASH_OPENING ",\"hash\":\""
#define HASH_CLOSING "\"}"

/* Room for the last entry and for far more torn lines than crashes in a row can leave. */
#define TAIL_BYTES (64 * KIB)

/* A holder keeps the lock for microseconds, unless it has been stopped. */
#define LOCK_PATIENCE (20 * NS_PER_SECOND)
#define LOCK_PAUSE_MS_MAX 16

#define SAFELY (O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK)

const char *ledger_type_name(enum ledger_type type)
{
    static const char *const names[] = {
        [LEDGER_START] = "start", [LEDGER_OPEN] = "open",       [LEDGER_DISCARD] = "discard",
        [LEDGER_CLOSE] = "close", [LEDGER_RECOVER] = "recover", [LEDGER_PRUNE] = "prune",
    };
    return names[type];
}

bool ledger_split_line(struct span line, struct span *covered, struct digest *hash)
{
    size_t named = sizeof(((struct digest_text *)0)->named) - 1;
    size_t suffix = strlen(HASH_OPENING) + named + strlen(HASH_CLOSING);
    if (line.size <= suffix)
        return false;
    *covered = span_head(line, line.size - suffix);
    struct span rest = span_skip(line, covered->size);
    struct span text = span_head(span_skip(rest, strlen(HASH_OPENING)), named);
    return span_starts_with(rest, HASH_OPENING) && span_ends_with(rest, HASH_CLOSING)
        && digest_parse(text, hash) && span_is(text, digest_format(hash).named);
}

bool ledger_lock(int fd, short type)
{
    int64_t deadline = clock_monotonic() + LOCK_PATIENCE;
    for (int pause = 1; fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = type }) < 0;) {
        if (errno != EAGAIN && errno != EACCES && errno != EINTR)
            return false;
        errno = ETIMEDOUT;
        if (clock_monotonic() > deadline)
            return false;
        poll(NULL, 0, pause);
        pause += pause < LOCK_PAUSE_MS_MAX;
    }
    return true;
}

static bool unwritable(const char *path, struct error *err)
{
    int cause = errno;
    error_store_errno(err, "cannot write the ledger %s", path);
    if (cause == ETIMEDOUT)
        return error_advise(err, "Another process holds its lock: resume it, or end it.");
    if (cause == ENOSPC || cause == EDQUOT)
        return error_advise(err, "Free some space.");
    return error_advise(err, "Give this account a folder of its own, with --trace-dir DIR.");
}

/* Whoever may delete the folder's traces may write its ledger, and root locks no owner out. */
static void share(int fd, mode_t access, const struct stat *folder)
{
    mode_t mode = access << 6;
    if (!(folder->st_mode & S_ISVTX)) {
        mode |= (folder->st_mode & S_IWGRP ? access << 3 : 0)
            | (folder->st_mode & S_IWOTH ? access : 0);
        if (fchown(fd, geteuid() == 0 ? folder->st_uid : (uid_t)-1, folder->st_gid) < 0)
            mode &= ~(mode_t)S_IRWXG;
    }
    fchmod(fd, mode);
}

static int open_file(const char *path, bool create, const struct stat *folder)
{
    int flags = O_RDWR | O_APPEND | SAFELY;
    AUTO_CLOSE int fd = create ? open(path, flags | O_CREAT | O_EXCL, 0600) : -1;
    if (fd >= 0)
        share(fd, 6, folder);
    else if (!create || errno == EEXIST)
        fd = open(path, flags);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    errno = EINVAL;
    return S_ISREG(status.st_mode) ? take_fd(&fd) : -1;
}

static int open_marks(const char *path, const struct stat *folder)
{
    bool made = mkdir(path, 0700) == 0;
    int fd = made || errno == EEXIST ? open(path, O_RDONLY | O_DIRECTORY | SAFELY) : -1;
    if (made && fd >= 0)
        share(fd, 7, folder);
    return fd;
}

bool ledger_open(struct ledger *ledger, const char *folder, bool create, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, LEDGER_NAME);
    AUTO_FREE char *marks_path = path_join(folder, LEDGER_MARKS_NAME);
    struct stat status;
    AUTO_CLOSE int fd = disk_stat(folder, &status) ? open_file(path, create, &status) : -1;
    if (fd < 0)
        return (errno == ENOENT && !create) || unwritable(path, err);
    int marks = open_marks(marks_path, &status);
    if (marks < 0)
        return unwritable(marks_path, err);
    *ledger =
        (struct ledger){ string_copy(folder), take_string(&path), take_fd(&fd), marks, geteuid() };
    return true;
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger->path)
        return;
    free(take_string(&ledger->folder));
    free(take_string(&ledger->path));
    close_fd(&ledger->fd);
    close_fd(&ledger->marks);
}

static void put_seal(struct json_writer *json, const struct ledger_seal *seal)
{
    json_put_string(json, "digest", digest_format(&seal->digest).named);
    json_put_integer(json, "bytes", seal->bytes);
    json_put_string(json, "first", clock_format(seal->first).text);
    json_put_string(json, "last", clock_format(seal->last).text);
    if (seal->is_signed)
        json_put_boolean(json, "signed", true);
}

/* The hash covers what `text` holds from `start` on, which is all since the last entry. */
static void add_line(struct buffer *text, size_t start, const struct ledger *ledger,
                     const struct ledger_entry *entry, struct digest *chain)
{
    struct json_writer json = { .out = text };
    json_open_object(&json, NULL);
    json_put_string(&json, "type", ledger_type_name(entry->type));
    json_put_string(&json, "time", clock_format(clock_wall()).text);
    json_put_integer(&json, "uid", ledger->uid);
    if (entry->type == LEDGER_START) {
        json_put_integer(&json, "format", LEDGER_FORMAT);
    } else {
        json_put_bytes(&json, "trace", span_of(entry->trace));
        json_put_string(&json, "id", entry->id);
    }
    if (entry->type == LEDGER_CLOSE || entry->type == LEDGER_RECOVER)
        put_seal(&json, &entry->seal);
    if (entry->reason)
        json_put_string(&json, "reason", entry->reason);
    *chain = digest_chain(chain, span_skip(buffer_span(text), start));
    buffer_format(text, HASH_OPENING "%s" HASH_CLOSING "\n", digest_format(chain).named);
}

/* Returns where the last whole entry ends, or 0 if there is none. */
static size_t find_head(struct span tail, struct digest *chain)
{
    for (const char *end; (end = memrchr(tail.data, '\n', tail.size));) {
        struct span covered;
        struct digest hash;
        tail.size = (size_t)(end - tail.data);
        if (ledger_split_line(tail, &covered, &hash)) {
            *chain = hash;
            return tail.size + 1;
        }
    }
    return 0;
}

/* No byte is ever changed or cut, so that the file may be append-only. */
static bool append_locked(const struct ledger *ledger, const struct ledger_entry *entry,
                          struct error *err)
{
    struct stat status;
    if (fstat(ledger->fd, &status) < 0)
        return unwritable(ledger->path, err);
    if (status.st_nlink == 0)
        return error_set(err, ERROR_INVALID, "the ledger %s was deleted or replaced", ledger->path);

    AUTO(buffer_free) struct buffer text = { 0 };
    size_t size = size_min((size_t)status.st_size, TAIL_BYTES);
    if (lseek(ledger->fd, status.st_size - (off_t)size, SEEK_SET) < 0
        || !io_read_all(ledger->fd, buffer_reserve(&text, size), size))
        return unwritable(ledger->path, err);
    text.size = size;

    struct digest chain = { 0 };
    size_t start = find_head(buffer_span(&text), &chain);
    if (start == 0 && size == TAIL_BYTES) {
        error_store(err, ERROR_INVALID, "%s is damaged, or is no ledger", ledger->path);
        return error_advise(err, "Keep the folder as evidence, and record into a new one.");
    }
    if (size > 0 && text.data[size - 1] != '\n')
        buffer_append_string(&text, LEDGER_TORN "\n");
    if (start == 0) {
        add_line(&text, 0, ledger, &(struct ledger_entry){ .type = LEDGER_START }, &chain);
        start = text.size;
    }
    add_line(&text, start, ledger, entry, &chain);
    return io_write_all(ledger->fd, text.data + size, text.size - size)
        || unwritable(ledger->path, err);
}

bool ledger_append(const struct ledger *ledger, const struct ledger_entry *entry, struct error *err)
{
    if (!ledger->path)
        return true;
    if (!ledger_lock(ledger->fd, F_WRLCK))
        return unwritable(ledger->path, err);
    bool appended = append_locked(ledger, entry, err);
    ledger_lock(ledger->fd, F_UNLCK);
    return appended;
}

bool ledger_sync(const struct ledger *ledger, struct error *err)
{
    return !ledger->path || fdatasync(ledger->fd) == 0 || errno == EINVAL
        || unwritable(ledger->path, err);
}

bool ledger_mark(const struct ledger *ledger, const char *trace, struct error *err)
{
    if (!ledger->path)
        return true;
    AUTO_FREE char *mark = string_format("%s" LEDGER_MARK_SUFFIX, trace);
    AUTO_CLOSE int fd = openat(ledger->marks, mark, O_RDONLY | O_CREAT | SAFELY, 0600);
    return fd >= 0 || unwritable(ledger->path, err);
}

void ledger_unmark(const struct ledger *ledger, const char *trace)
{
    AUTO_FREE char *mark = string_format("%s" LEDGER_MARK_SUFFIX, trace);
    if (ledger->path)
        unlinkat(ledger->marks, mark, 0);
}
