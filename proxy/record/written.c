#include "proxy/record/written.h"

#include "common/clock.h"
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
    AUTO_FREE char *left = survey_run(survey, grants);
    written->knows_all_before = !left;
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

static void record_path(const struct written *written, const char *path, int64_t *budget,
                        struct trace_writer *trace)
{
    AUTO(change_free) struct change_record change = { .zone = "grant", .kind = CHANGE_DELETED };
    buffer_append_string(&change.target, path);
    bool was_listed =
        bsearch(&path, written->before.items, written->before.count, sizeof(path), compare_items);
    struct statx now;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &now) < 0) {
        if (errno != ENOENT && errno != ENOTDIR)
            record_gap(trace, 1, "changes-unlisted");
        else if (was_listed || !written->knows_all_before)
            change_write(&change, trace);
        return;
    }
    bool is_old = (now.stx_mask & STATX_BTIME) && !since_start(written, now.stx_btime);
    bool existed = was_listed || (!written->knows_all_before && is_old);
    if (existed && (S_ISDIR(now.stx_mode) || !since_start(written, now.stx_ctime)))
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
static void resolve_paths(const struct written *written, struct list *real_paths)
{
    for (size_t i = 0; i < written->paths.count; i++) {
        const char *path = written->paths.items[i];
        AUTO_FREE char *folder = path_parent(path);
        AUTO_FREE char *real_folder = path_resolve_existing(folder);
        AUTO_FREE char *real = path_join(real_folder, path_name(path));
        AUTO_FREE char *behind = realpath(real, NULL);
        if (behind && strcmp(behind, real) != 0 && is_granted(written, span_of(behind)))
            list_add(real_paths, behind);
        if (is_granted(written, span_of(real)) && !path_within(span_of(real), PLAN_OWN))
            list_add(real_paths, real);
    }
    list_sort(real_paths);
}

void written_record(struct written *written, struct trace_writer *trace)
{
    AUTO(list_free) struct list paths = { 0 };
    resolve_paths(written, &paths);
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
}
