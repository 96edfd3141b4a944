#include "proxy/record/written.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/survey.h"
#include "proxy/launch/trail.h"
#include "proxy/launch/zone.h"
#include "proxy/record/changes.h"
#include "proxy/record/record.h"

#include <fcntl.h>
#include <search.h>
#include <sys/stat.h>

#define PATH_BYTES_MAX (8 * MIB)
#define PATH_OVERHEAD ((size_t)64)
#define CONTENT_BYTES_MAX ((int64_t)(256 * MIB))

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool note_before(void *written, const struct survey_entry *entry)
{
    list_add(&((struct written *)written)->before, entry->path);
    return true;
}

void written_start(struct written *written, const struct plan *plan)
{
    const struct list *grants = &plan->policy->write;
    if (grants->count == 0 || plan->policy->disposable || !plan->launch.settings.trace_syscalls)
        return;
    written->plan = plan;
    written->start = clock_wall();
    for (size_t i = 0; i < grants->count; i++)
        list_add(&written->before, grants->items[i]);
    struct survey survey = { .visit = note_before,
                             .context = written,
                             .budget = plan->policy->limits[LIMIT_HIDE_ENTRIES] };
    written->cut_folder = survey_run(survey, grants);
    list_sort(&written->before);
}

static bool is_granted(const struct written *written, struct span path)
{
    struct place place = zone_of(written->plan, path);
    return place.zone == ZONE_GRANT && place.writable;
}

void written_note(struct written *written, struct span path)
{
    if (!written->plan || !is_granted(written, path))
        return;
    AUTO_FREE char *copy = span_copy(path);
    if (tfind(copy, &written->index, compare_strings))
        return;
    if (written->bytes > PATH_BYTES_MAX) {
        written->lost++;
        return;
    }
    written->bytes += path.size + PATH_OVERHEAD;
    if (!tsearch(copy, &written->index, compare_strings))
        memory_fail();
    list_take(&written->paths, take_string(&copy));
}

void written_note_move(struct written *written, struct span path)
{
    if (!written->plan || path.size == 0)
        return;
    AUTO_FREE char *below = string_format("%.*s/", (int)path.size, path.data);
    written_note(written, span_of(below));
}

static bool since_start(const struct written *written, struct statx_timestamp time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec > written->start;
}

static void hash_file(struct change_record *change, const char *path, int64_t *budget)
{
    AUTO_CLOSE int fd =
        change->size > *budget ? -1 : open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    *budget -= change->size;
    change_start_hash(change);
    AUTO(buffer_free) struct buffer block = { 0 };
    for (; change->hashed <= change->size && io_read_some(fd, &block, 64 * KIB) > 0; block.size = 0)
        change_absorb(change, buffer_span(&block));
}

static int compare_start(const void *start, const void *item)
{
    return strncmp(start, *(char *const *)item, strlen(start));
}

static bool was_listed(const struct list *before, const char *path)
{
    return bsearch(&path, before->items, before->count, sizeof(path), compare_items);
}

/* Whether the first survey, which reads a folder at a time, would have seen this path. */
static bool was_surveyed(const struct written *written, const char *path)
{
    const struct list *before = &written->before;
    if (!written->cut_folder)
        return true;
    AUTO_FREE char *folder = string_copy(path);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (!was_listed(before, folder))
            continue;
        AUTO_FREE char *below = string_format("%s/", folder);
        return strcmp(folder, written->cut_folder) != 0
            && bsearch(below, before->items, before->count, sizeof(path), compare_start);
    }
    return false;
}

/* A file keeps its own times when a folder above it is renamed, but that folder does not. */
static bool lay_in_moved(const struct written *written, const char *path)
{
    AUTO_FREE char *folder = string_copy(path);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        slash[1] = '\0';
        bool named = tfind(folder, &written->index, compare_strings);
        *slash = '\0';
        struct statx now;
        if (named
            && (statx(AT_FDCWD, folder, AT_SYMLINK_NOFOLLOW, STATX_CTIME, &now) < 0
                || since_start(written, now.stx_ctime)))
            return true;
    }
    return false;
}

static void record_path(const struct written *written, const char *path, int64_t *budget,
                        struct trace_writer *trace)
{
    AUTO(change_free) struct change_record change = { .zone = "grant", .kind = CHANGE_DELETED };
    buffer_append_string(&change.target, path);
    bool listed = was_listed(&written->before, path);
    struct statx now;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &now) < 0) {
        if (errno != ENOENT && errno != ENOTDIR)
            record_gap(trace, 1, "changes-unlisted");
        else if (listed || !was_surveyed(written, path))
            change_write(&change, trace);
        return;
    }
    bool is_old = (now.stx_mask & STATX_BTIME) && !since_start(written, now.stx_btime);
    bool existed = listed || (is_old && !was_surveyed(written, path));
    bool touched = since_start(written, now.stx_ctime) || lay_in_moved(written, path);
    if (existed && (S_ISDIR(now.stx_mode) || !touched))
        return;

    change.kind = existed ? CHANGE_CHANGED : CHANGE_CREATED;
    change.mode = now.stx_mode;
    change.size = (int64_t)now.stx_size;
    AUTO_FREE char *link = trail_read_link(path);
    buffer_append_string(&change.link, link ? link : "");
    if (S_ISREG(now.stx_mode))
        hash_file(&change, path, budget);
    change_write(&change, trace);
}

/* A folder on the way may be a link of the server's, to a file whose digest is not its to know. */
static void add_resolved(const struct written *written, const char *path, struct list *real_paths)
{
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *real_folder = path_resolve_existing(folder);
    AUTO_FREE char *real = path_join(real_folder, path_name(path));
    AUTO_FREE char *behind = disk_real_path(real);
    if (behind && strcmp(behind, real) != 0 && is_granted(written, span_of(behind)))
        list_add(real_paths, behind);
    if (is_granted(written, span_of(real)) && !path_within(span_of(real), PLACE_OWN))
        list_add(real_paths, real);
}

static bool note_moved_entry(void *context, const struct survey_entry *entry)
{
    struct written *written = context;
    written_note(written, span_of(entry->path));
    return written->lost == 0;
}

static void note_blocked(void *written, const char *folder)
{
    (void)folder;
    ((struct written *)written)->lost++;
}

/* No syscall names what a renamed folder held at the start, or what it holds now. */
static void note_moved_contents(struct written *written)
{
    AUTO(list_free) struct list folders = { 0 };
    for (size_t i = 0; i < written->paths.count; i++) {
        const char *path = written->paths.items[i];
        if (!span_ends_with(span_of(path), "/"))
            continue;
        AUTO_FREE char *folder = span_copy((struct span){ path, strlen(path) - 1 });
        AUTO_FREE char *real = disk_real_path(folder);
        if (real && is_granted(written, span_of(real)))
            list_add(&folders, real);
    }
    struct survey survey = { note_moved_entry, note_blocked, written,
                             (int64_t)(PATH_BYTES_MAX / PATH_OVERHEAD) };
    AUTO_FREE char *left = survey_run(survey, &folders);
    written->lost += left != NULL;
    for (size_t i = 0; i < written->before.count; i++)
        if (lay_in_moved(written, written->before.items[i]))
            written_note(written, span_of(written->before.items[i]));
}

void written_record(struct written *written, struct trace_writer *trace)
{
    note_moved_contents(written);
    AUTO(list_free) struct list paths = { 0 };
    for (size_t i = 0; i < written->paths.count; i++)
        if (!span_ends_with(span_of(written->paths.items[i]), "/"))
            add_resolved(written, written->paths.items[i], &paths);
    list_sort(&paths);
    int64_t budget = CONTENT_BYTES_MAX;
    for (size_t i = 0; i < paths.count; i++)
        if (i == 0 || strcmp(paths.items[i], paths.items[i - 1]) != 0)
            record_path(written, paths.items[i], &budget, trace);
    if (written->lost > 0)
        record_gap(trace, (int64_t)written->lost, "changes-unlisted");
}

static void keep_string(void *string)
{
    (void)string;
}

void written_free(struct written *written)
{
    tdestroy(written->index, keep_string);
    list_free(&written->paths);
    list_free(&written->before);
    free(written->cut_folder);
}
