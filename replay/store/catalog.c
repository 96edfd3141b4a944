#include "replay/store/catalog.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/ledger.h"
#include "common/trace/reader.h"
#include "common/trace/store.h"
#include "replay/order.h"

#include <sys/stat.h>

#define CANDIDATES_SHOWN 8
#define ID_KEPT ((size_t)256)

char *catalog_folder(const char *named)
{
    if (!named)
        return trace_default_folder();
    return named[0] == '~' ? path_expand(".", named) : string_copy(named);
}

struct scan {
    bool with_ledgers;
    struct list *paths;
    bool whole;
    struct error *err;
};

static bool take_entry(void *context, const char *path, const char *spelled, bool is_folder)
{
    const struct scan *scan = context;
    struct span name = span_of(spelled);
    bool of_ledger = span_is(name, LEDGER_NAME) || span_is(name, LEDGER_MARKS_NAME);
    if (of_ledger ? scan->with_ledgers : !is_folder && span_ends_with(name, TRACE_SUFFIX))
        list_add(scan->paths, path);
    return scan->whole && !of_ledger && !span_is(name, "scores");
}

/* A part that cannot be read is an error, since a trace could hide in it. */
static void take_unreadable(void *context, const char *folder)
{
    struct scan *scan = context;
    error_store_errno(scan->err, "cannot look for traces in %s", folder);
    error_store_recovery(scan->err, "Name a folder that you may read in full.");
    scan->whole = error_recast(scan->err, ERROR_INVALID);
}

bool catalog_scan(const char *folder, bool with_ledgers, struct list *paths, struct error *err)
{
    struct scan scan = { with_ledgers, paths, true, err };
    disk_walk(&(struct disk_walk){ take_entry, take_unreadable, &scan }, folder);
    return scan.whole;
}

static int64_t time_of_change(const char *path)
{
    struct stat status;
    if (!disk_stat(path, &status) || status.st_mtim.tv_sec < 0)
        return 0;
    return clock_earlier(status.st_mtim.tv_sec, INT64_MAX / NS_PER_SECOND - 1) * NS_PER_SECOND
        + status.st_mtim.tv_nsec;
}

static struct catalog_glance glance_at(struct trace_reader *reader, const char *path)
{
    struct catalog_glance glance = { .path = path };
    struct trace_record header;
    if (trace_reader_open(reader, path, &glance.problem)
        && trace_read(reader, &header, &glance.problem))
        glance.header = header.fields;
    else if (reader->state != TRACE_INVALID)
        error_store(&glance.problem, ERROR_INVALID, "%s stops before its header ends", path);
    glance.has_journal = reader->journal.exists;
    return glance;
}

/* A damaged trace keeps its place, so that `latest` never quietly means an older one. */
static void read_entry(void *context, size_t index, size_t worker)
{
    struct catalog *catalog = context;
    struct catalog_entry *entry = &catalog->entries[index];
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    entry->changed = time_of_change(entry->path);
    struct catalog_glance glance = glance_at(&reader, entry->path);
    if (!clock_parse(json_text(json_member(glance.header, "time"), &scratch), &entry->wall))
        entry->wall = entry->changed;
    entry->id = glance.header
        ? span_copy(span_head(json_text(json_member(glance.header, "id"), &scratch), ID_KEPT))
        : string_copy(path_name(entry->path));
    if (!catalog->describe)
        return;
    scratch.size = 0;
    catalog->describe(&scratch, &glance);
    entry->worker = worker;
    entry->start = spool_size(&catalog->descriptions[worker]);
    entry->size = scratch.size;
    spool_append(&catalog->descriptions[worker], buffer_span(&scratch));
}

static int compare_entries(const void *left, const void *right)
{
    const struct catalog_entry *a = left, *b = right;
    return ORDER(a->wall, b->wall) ?: ORDER(a->changed, b->changed) ?: strcmp(a->path, b->path);
}

bool catalog_read(struct catalog *catalog, const char *folder, struct error *err)
{
    AUTO(list_free) struct list paths = { 0 };
    if (!catalog_scan(folder, false, &paths, err))
        return false;
    catalog->entries = memory_new(paths.count, sizeof(*catalog->entries));
    for (catalog->count = 0; catalog->count < paths.count; catalog->count++)
        catalog->entries[catalog->count].path = take_string(&paths.items[catalog->count]);
    workers_run(&(struct jobs){ catalog->count, catalog, .work = read_entry });
    qsort(catalog->entries, catalog->count, sizeof(*catalog->entries), compare_entries);
    return true;
}

void catalog_append_description(const struct catalog *catalog, size_t index, struct buffer *out)
{
    const struct catalog_entry *entry = &catalog->entries[index];
    spool_read(&catalog->descriptions[entry->worker], entry->start, entry->size, out);
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < WORKERS_MAX; i++)
        spool_clear(&catalog->descriptions[i]);
    for (size_t i = 0; i < catalog->count; i++) {
        free(catalog->entries[i].path);
        free(catalog->entries[i].id);
    }
    free(catalog->entries);
}

static bool find_by_id(const struct catalog *catalog, const char *part, const char *folder,
                       struct list *paths, struct error *err)
{
    AUTO(buffer_free) struct buffer candidates = { 0 };
    const char *found = NULL;
    size_t count = 0;
    for (size_t i = catalog->count; i-- > 0;) {
        if (!*part || !strstr(catalog->entries[i].id, part))
            continue;
        found = catalog->entries[i].path;
        if (count++ < CANDIDATES_SHOWN)
            buffer_format(&candidates, "\n  %s  %s", catalog->entries[i].id, path_name(found));
    }
    if (count == 1) {
        list_add(paths, found);
        return true;
    }
    if (count == 0) {
        error_store(err, ERROR_INVALID, "\"%s\" is no file, and no trace in %s has it in its id",
                    part, folder);
        return error_advise(err, "`bellglass list` shows the ids; `latest` names the newest.");
    }
    error_store(err, ERROR_USAGE, "%zu traces in %s have \"%s\" in their id", count, folder, part);
    return error_advise(err, "Give more of the id, or the path. The newest are:%s",
                        buffer_string(&candidates));
}

static bool is_path(const char *name)
{
    return strcmp(name, "latest") != 0
        && (strchr(name, '/') || span_ends_with(span_of(name), TRACE_SUFFIX) || disk_has(name));
}

bool catalog_names_folder(const char *name)
{
    return is_path(name) && path_is_folder(name);
}

bool catalog_find(const char *name, const char *folder, struct list *paths, struct error *err)
{
    if (catalog_names_folder(name)) {
        error_store(err, ERROR_USAGE, "%s is a folder, not a trace", name);
        return error_advise(err, "For its newest trace, write: latest --trace-dir %s", name);
    }
    if (is_path(name)) {
        list_add(paths, name);
        return true;
    }

    AUTO_FREE char *place = catalog_folder(folder);
    AUTO(catalog_free) struct catalog catalog = { 0 };
    if (!catalog_read(&catalog, place, err))
        return false;
    if (strcmp(name, "latest") != 0)
        return find_by_id(&catalog, name, place, paths, err);
    if (catalog.count == 0) {
        error_store(err, ERROR_INVALID, "there are no traces in %s", place);
        return error_advise(err,
                            "Record one with `bellglass run`, or name a folder with "
                            "--trace-dir DIR.");
    }
    list_add(paths, catalog.entries[catalog.count - 1].path);
    return true;
}

bool catalog_gather(const struct list *names, const char *folder, struct list *paths,
                    struct error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (catalog_names_folder(name) ? !catalog_scan(name, false, paths, err)
                                       : !catalog_find(name, folder, paths, err))
            return false;
    }
    return true;
}
