#include "supervisor/root/changes.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/sandbox/event.h"
#include "supervisor/root/mounts.h"
#include "supervisor/root/walk.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/xattr.h>

/* What can be read and hashed before a client loses patience, unless the user wants it all. */
#define CONTENT_MIB_USUAL 256

struct snapshot_entry {
    char *path;
    ino_t inode;
    struct timespec changed; /* Unlike the time of modification, the server cannot set it. */
    struct timespec modified;
    bool is_folder;
    bool is_present;
};

struct report {
    struct workspace *workspace;
    int channel;
    int64_t deadline;
    int64_t content_left;
    size_t count;

    /* Of the overlay's folder that is being walked. */
    int lower;
    bool in_opaque;
};

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct snapshot_entry *)a)->path,
                  ((const struct snapshot_entry *)b)->path);
}

/* Paths are those that the server saw. */
static struct walk start_walk(const struct workspace *workspace,
                              bool (*visit)(struct walk *, const struct walk_entry *),
                              void *context)
{
    struct walk walk = { .visit = visit, .context = context };
    const char *path = workspace->mount->path;
    size_t name_size = workspace->is_file ? strlen(strrchr(path, '/')) : 0;
    buffer_append(&walk.path, span_head(span_of(path), strlen(path) - name_size));
    return walk;
}

static bool note_entry(struct walk *walk, const struct walk_entry *entry)
{
    struct workspace *workspace = walk->context;
    const struct stat *status = &entry->status;
    *ARRAY_PUSH(workspace->before, workspace->before_count) =
        (struct snapshot_entry){ string_copy(entry->path), status->st_ino,
                                 status->st_ctim,          status->st_mtim,
                                 S_ISDIR(status->st_mode), false };
    if (S_ISDIR(status->st_mode))
        walk_into(walk, entry->folder, entry->name);
    return true;
}

void changes_prepare(struct workspace *workspace)
{
    if (!workspace->copied)
        return;
    AUTO(walk_free) struct walk walk = start_walk(workspace, note_entry, workspace);
    walk_into(&walk, workspace->changes, ".");
    if (workspace->before_count > 0)
        qsort(workspace->before, workspace->before_count, sizeof(*workspace->before),
              compare_paths);
    clock_await_file_times(clock_wall());
}

static bool in_time(const struct report *report)
{
    return clock_monotonic() < report->deadline;
}

static void send_deletion(struct report *report, const char *path)
{
    report->count++;
    event_send(report->channel,
               &(struct event){ .head = { .type = EVENT_CHANGE, .change.kind = CHANGE_DELETED },
                                .target = span_of(path) });
}

/* The server may have closed a file or folder to its owner, and init has no capability. */
static int open_entry(const struct walk_entry *entry)
{
    mode_t needed = S_ISDIR(entry->status.st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    if ((entry->status.st_mode & needed) != needed
        && fchmodat(entry->folder, entry->name, needed, 0) < 0)
        return -1;
    return openat(entry->folder, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static void send_content(struct report *report, int fd)
{
    char bytes[EVENT_CONTENT_MAX];
    for (ssize_t size; in_time(report) && (size = read(fd, bytes, sizeof(bytes))) > 0;)
        event_send(
            report->channel,
            &(struct event){ .head.type = EVENT_CONTENT, .detail = { bytes, (size_t)size } });
}

static void send_change(struct report *report, const struct walk_entry *entry, enum change kind)
{
    const struct stat *status = &entry->status;
    bool fits = S_ISREG(status->st_mode) && status->st_size <= report->content_left;
    AUTO_CLOSE int fd = fits ? open_entry(entry) : -1;
    char link[PATH_MAX];
    ssize_t size = readlinkat(entry->folder, entry->name, link, sizeof(link));
    struct event event = {
        .head = { .type = EVENT_CHANGE,
                  .change = { kind, status->st_mode, status->st_size, fd >= 0 } },
        .target = span_of(entry->path),
        .detail = { link, size > 0 ? (size_t)size : 0 },
    };
    report->count++;
    event_send(report->channel, &event);
    if (fd >= 0) {
        report->content_left -= status->st_size;
        send_content(report, fd);
    }
}

static void send_unknown(const struct report *report)
{
    event_send(report->channel,
               &(struct event){ .head = { .type = EVENT_CHANGE, .change.kind = CHANGE_UNKNOWN } });
}

static void descend(struct walk *walk, int parent, const char *name)
{
    size_t size = walk->path.size;
    if (!walk_into(walk, parent, name) && in_time(walk->context))
        send_unknown(walk->context);
    walk->path.size = size;
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool visit_copy(struct walk *walk, const struct walk_entry *entry)
{
    struct report *report = walk->context;
    const struct workspace *workspace = report->workspace;
    const struct stat *now = &entry->status;
    AUTO_FREE char *path = string_copy(entry->path);
    struct snapshot_entry *before = workspace->before_count == 0
        ? NULL
        : bsearch(&(struct snapshot_entry){ .path = path }, workspace->before,
                  workspace->before_count, sizeof(*before), compare_paths);
    if (!before)
        send_change(report, entry, CHANGE_CREATED);
    else if (!(before->is_folder && S_ISDIR(now->st_mode))
             && !(before->inode == now->st_ino && same_time(before->changed, now->st_ctim)
                  && same_time(before->modified, now->st_mtim)))
        send_change(report, entry, CHANGE_CHANGED);
    if (before)
        before->is_present = true;
    if (S_ISDIR(now->st_mode)) {
        AUTO_CLOSE int folder = open_entry(entry);
        descend(walk, folder, ".");
    }
    return in_time(report);
}

/* An overlay copies a file up as soon as it is opened for writing, changed or not. */
static bool same_file(const struct walk_entry *entry, int lower, const struct stat *before)
{
    if (!S_ISREG(before->st_mode) || before->st_mode != entry->status.st_mode
        || before->st_size != entry->status.st_size)
        return false;
    AUTO_CLOSE int old = openat(lower, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO_CLOSE int new = open_entry(entry);
    char ours[16 * KIB], theirs[sizeof(ours)];
    ssize_t size;
    while ((size = read(new, ours, sizeof(ours))) > 0)
        if (!io_read_all(old, theirs, (size_t)size) || memcmp(ours, theirs, (size_t)size) != 0)
            return false;
    return size == 0;
}

/* A walk through a folder of the lower layer that no longer shows. */
struct loss {
    struct report *report;
    int upper; /* The folder in its place, or -1. */
};

static bool visit_lost(struct walk *walk, const struct walk_entry *entry)
{
    struct loss *loss = walk->context;
    struct stat status;
    if (walk->depth == 1 && fstatat(loss->upper, entry->name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    send_deletion(loss->report, entry->path);
    if (S_ISDIR(entry->status.st_mode))
        walk_into(walk, entry->folder, entry->name);
    return in_time(loss->report);
}

static void report_lost(struct report *report, const struct walk_entry *entry, int lower, int upper)
{
    struct loss loss = { report, upper };
    AUTO(walk_free) struct walk walk = { .visit = visit_lost, .context = &loss };
    buffer_append_string(&walk.path, entry->path);
    walk_into(&walk, lower, entry->name);
}

/* Below a folder that was removed and made again, nothing of the lower layer shows. */
static void enter_upper(struct walk *walk, const struct walk_entry *entry, bool was_folder)
{
    struct report *report = walk->context;
    int lower = report->lower;
    bool was_opaque = report->in_opaque;
    AUTO_CLOSE int upper = open_entry(entry);
    AUTO_CLOSE int below = was_folder ? mounts_reach(lower, entry->name) : -1;
    char mark = 0;
    fgetxattr(upper, "user.overlay.opaque", &mark, 1);
    report->in_opaque |= mark == 'y';
    if (was_folder && report->in_opaque)
        report_lost(report, entry, lower, upper);
    report->lower = below;
    descend(walk, upper, ".");
    report->lower = lower;
    report->in_opaque = was_opaque;
}

static bool visit_upper(struct walk *walk, const struct walk_entry *entry)
{
    struct report *report = walk->context;
    int lower = report->lower;
    struct stat before;
    bool existed = fstatat(lower, entry->name, &before, AT_SYMLINK_NOFOLLOW) == 0;
    bool was_folder = existed && S_ISDIR(before.st_mode),
         is_folder = S_ISDIR(entry->status.st_mode);
    bool is_whiteout = S_ISCHR(entry->status.st_mode);

    if (is_whiteout && existed)
        send_deletion(report, entry->path);
    else if (!is_whiteout && !existed)
        send_change(report, entry, CHANGE_CREATED);
    else if (!is_whiteout && !(was_folder && is_folder) && !same_file(entry, lower, &before))
        send_change(report, entry, CHANGE_CHANGED);

    if (is_folder)
        enter_upper(walk, entry, was_folder);
    else if (was_folder)
        report_lost(report, entry, lower, -1);
    return in_time(report);
}

static void report_workspace(struct report *report, struct workspace *workspace)
{
    report->workspace = workspace;
    report->lower = workspace->lower;
    AUTO(walk_free)
    struct walk walk = start_walk(workspace, workspace->copied ? visit_copy : visit_upper, report);
    fchmod(workspace->changes, S_IRWXU);
    descend(&walk, workspace->changes, ".");
    for (size_t i = 0; i < workspace->before_count && in_time(report); i++)
        if (!workspace->before[i].is_present)
            send_deletion(report, workspace->before[i].path);
}

size_t changes_report(struct workspaces *all, const struct launch_settings *settings, int channel,
                      int64_t deadline)
{
    int64_t mib = settings->keep_workspace ? settings->disk_mib : CONTENT_MIB_USUAL;
    struct report report = { .channel = channel,
                             .deadline = deadline,
                             .content_left = mib * (int64_t)MIB };
    for (size_t i = 0; i < all->count; i++)
        report_workspace(&report, &all->items[i]);
    if (!in_time(&report))
        send_unknown(&report);
    return report.count;
}
