#include "replay/serve/shelf.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/run/run.h"
#include "replay/tree.h"

#include <sys/stat.h>

#define DEPTH_MAX 12
#define ENTRIES_MAX ((size_t)200000)

bool shelf_open(struct shelf *shelf, const char *folder, struct error *err)
{
    shelf->folder = disk_real_path(folder);
    if (shelf->folder && path_is_folder(shelf->folder))
        return true;
    error_store(err, ERROR_USAGE, "%s is not a folder", folder);
    return error_advise(err, "Name the folder that holds your evaluations.");
}

static void forget(struct scratch_run *run)
{
    if (run->home)
        tree_remove(run->home);
    string_replace(&run->home, NULL);
    string_replace(&run->suite, NULL);
}

void shelf_close(struct shelf *shelf)
{
    for (size_t i = 0; i < SHELF_SCRATCH_RUNS; i++)
        forget(&shelf->runs[i]);
    if (shelf->scratch)
        tree_remove(shelf->scratch);
    free(shelf->scratch);
    free(shelf->folder);
}

static bool is_own(const char *path, mode_t type)
{
    struct stat status;
    return disk_lstat(path, &status) && (status.st_mode & S_IFMT) == type;
}

static bool search(const char *folder, int depth, size_t *budget, struct list *found)
{
    AUTO(list_free) struct list names = { 0 };
    AUTO_FREE char *file = path_join(folder, RUN_EVALUATION);
    bool is_suite = is_own(file, S_IFREG);
    if (is_suite && run_is_folder(folder))
        return true;
    if (is_suite)
        list_add(found, folder);
    tree_names(folder, &names);
    if (names.count > *budget)
        return false;
    *budget -= names.count;
    bool whole = true;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *path = path_join(folder, name);
        bool is_skipped = strcmp(name, ".git") == 0 || strcmp(name, "node_modules") == 0
            || (is_suite && strcmp(name, RUNS_FOLDER) == 0);
        if (!is_skipped && is_own(path, S_IFDIR))
            whole &= depth < DEPTH_MAX && search(path, depth + 1, budget, found);
    }
    return whole;
}

bool shelf_list_suites(const struct shelf *shelf, struct list *folders)
{
    return search(shelf->folder, 0, &(size_t){ ENTRIES_MAX }, folders);
}

bool shelf_holds(const struct shelf *shelf, const char *path)
{
    return path_within(span_of(path), shelf->folder);
}

const char *shelf_name(const struct shelf *shelf, const char *path)
{
    if (!shelf_holds(shelf, path))
        return path_name(path);
    const char *rest = path + strlen(shelf->folder);
    return *rest ? rest + (*rest == '/') : ".";
}

char *shelf_resolve_in(const struct shelf *shelf, const char *suite, const char *name,
                       struct error *err)
{
    AUTO_FREE char *joined = path_join(suite, name);
    AUTO(buffer_free) struct buffer tidy = { 0 };
    path_tidy(span_of(joined), &tidy);

    /* The text is judged first, so that the answer tells nothing of what exists outside. */
    char *real = shelf_holds(shelf, buffer_string(&tidy))
        ? path_resolve_existing(buffer_string(&tidy))
        : NULL;
    if (real && shelf_holds(shelf, real) && !is_own(real, S_IFLNK))
        return real;
    free(real);
    error_store(err, ERROR_USAGE, "%.200s leads outside the folder that is served", name);
    error_store_recovery(err, "Give a path inside it, as list_suites and get_traces do.");
    return NULL;
}

char *shelf_resolve(const struct shelf *shelf, const char *name, struct error *err)
{
    return shelf_resolve_in(shelf, shelf->folder, name, err);
}

static char *only_suite(const struct shelf *shelf, struct error *err)
{
    AUTO(list_free) struct list suites = { 0 };
    shelf_list_suites(shelf, &suites);
    if (suites.count == 1)
        return string_copy(suites.items[0]);
    error_store(err, ERROR_USAGE, "there are %zu suites, and none was named", suites.count);
    error_store_recovery(err,
                         suites.count ? "Give `suite`, as list_suites names it."
                                      : "The user can draft one with `bellglass init`.");
    return NULL;
}

char *shelf_find_suite(const struct shelf *shelf, const char *name, struct error *err)
{
    if (!name)
        return only_suite(shelf, err);
    AUTO_FREE char *folder = shelf_resolve(shelf, name, err);
    if (!folder)
        return NULL;
    AUTO_FREE char *file = path_join(folder, RUN_EVALUATION);
    if (is_own(file, S_IFREG) && !run_is_folder(folder))
        return take_string(&folder);
    error_store(err, ERROR_USAGE, "there is no suite \"%.200s\"", name);
    error_store_recovery(err, "Call list_suites for their names.");
    return NULL;
}

static void add_runs(const char *home, struct list *runs)
{
    AUTO_FREE char *folder = path_join(home, RUNS_FOLDER);
    AUTO(list_free) struct list ids = { 0 };
    if (is_own(folder, S_IFDIR))
        tree_names(folder, &ids);
    for (size_t i = 0; i < ids.count; i++) {
        AUTO_FREE char *path = path_join(folder, ids.items[i]);
        if (ids.items[i][0] != '.' && is_own(path, S_IFDIR) && run_is_folder(path))
            list_take(runs, take_string(&path));
    }
}

static int compare_ids(const void *left, const void *right)
{
    return strcmp(path_name(*(char *const *)left), path_name(*(char *const *)right));
}

void shelf_list_runs(const struct shelf *shelf, const char *suite, struct list *runs)
{
    add_runs(suite, runs);
    for (size_t i = 0; i < SHELF_SCRATCH_RUNS; i++)
        if (shelf->runs[i].suite && strcmp(shelf->runs[i].suite, suite) == 0)
            add_runs(shelf->runs[i].home, runs);
    if (runs->count > 0)
        qsort(runs->items, runs->count, sizeof(char *), compare_ids);
}

char *shelf_find_run(const struct shelf *shelf, const char *suite, const char *name,
                     struct error *err)
{
    AUTO(list_free) struct list runs = { 0 };
    shelf_list_runs(shelf, suite, &runs);
    bool wants_latest = !name || strcmp(name, "latest") == 0;
    const char *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const char *run = runs.items[i];
        if (wants_latest || strstr(path_name(run), name)
            || strcmp(shelf_name(shelf, run), name) == 0) {
            found = run;
            count++;
        }
    }
    if (found && (wants_latest || count == 1))
        return string_copy(found);
    error_store(err, ERROR_USAGE, "%zu runs of the suite %.200s fit \"%.200s\"", count,
                shelf_name(shelf, suite), name ? name : "latest");
    error_store_recovery(err,
                         runs.count ? "Give an id that list_suites shows, or `latest`."
                                    : "Make one with run_suite.");
    return NULL;
}

const char *shelf_add_scratch(struct shelf *shelf, const char *suite, struct error *err)
{
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *parent = disk_real_path(temporary && *temporary ? temporary : "/tmp");
    if (!shelf->scratch) {
        AUTO_FREE char *made = path_join(
            parent && !shelf_holds(shelf, parent) ? parent : "/var/tmp", "bellglass-serve-XXXXXX");
        shelf->scratch = mkdtemp(made) ? disk_real_path(made) : NULL;
    }
    struct scratch_run *run = &shelf->runs[shelf->run_count % SHELF_SCRATCH_RUNS];
    forget(run);
    AUTO_FREE char *home =
        shelf->scratch ? string_format("%s/%zu", shelf->scratch, shelf->run_count++) : NULL;
    if (!home || mkdir(home, 0700) < 0) {
        error_store_errno(err, "cannot make scratch space");
        error_store_recovery(err, "The user can name a folder for it in TMPDIR.");
        return NULL;
    }
    *run = (struct scratch_run){ string_copy(suite), take_string(&home) };
    return run->home;
}
