#include "replay/setup/project.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/judge/stamp.h"
#include "replay/run/run.h"
#include "replay/tree.h"

#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#define ENTRIES_MAX ((size_t)2000000)
#define GIB_MAX 32
#define MATCHES_MAX ((size_t)20000)

static const char *const own_names[] = { RUN_EVALUATION, RUNS_FOLDER,     LIFTS_FOLDER, "scores",
                                         "baseline",     "history.jsonl", STAMP_FILE };

static const char *const kept_names[] = { RUNS_FOLDER, "history.jsonl" };

static void list_existing(const char *folder, const char *const *names, size_t count,
                          struct list *paths)
{
    for (size_t i = 0; folder && i < count; i++) {
        AUTO_FREE char *path = path_join(folder, names[i]);
        if (disk_has(path))
            list_unite(paths, path);
    }
}

void project_list_own(const struct setup *setup, struct list *paths)
{
    list_unite(paths, setup->file);
    list_existing(setup->folder, own_names, COUNT(own_names), paths);
    list_existing(setup->home, kept_names, COUNT(kept_names), paths);
}

static bool is_among(const char *folder, const char *const *names, size_t count, const char *path)
{
    const char *name = path_name(path);
    bool is_in = folder && name == path + strlen(folder) + 1 && path_within(span_of(path), folder);
    for (size_t i = 0; is_in && i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool is_own(const struct setup *setup, const char *path)
{
    return is_among(setup->folder, own_names, COUNT(own_names), path)
        || is_among(setup->home, kept_names, COUNT(kept_names), path)
        || strcmp(path, setup->file) == 0;
}

static bool is_hidden_by(const struct policy *policy, const char *path)
{
    for (size_t i = 0; i < policy->hide.count; i++) {
        const char *pattern = policy->hide.items[i];
        if (span_matches(span_of(pattern[0] == '/' ? path : path_name(path)), pattern))
            return !list_has(&policy->read, path) && !list_has(&policy->write, path);
    }
    return false;
}

/* It does not look at the folders above. */
static bool is_left_out(const struct setup *setup, const char *path)
{
    size_t hiding = 0;
    while (hiding < setup->server_count && is_hidden_by(&setup->servers[hiding].policy, path))
        hiding++;
    return (hiding > 0 && hiding == setup->server_count) || is_own(setup, path);
}

bool project_hides(const struct setup *setup, const char *path)
{
    AUTO_FREE char *place = string_copy(path);
    while (!path_within(span_of(setup->root), place) && !is_left_out(setup, place))
        string_replace(&place, path_parent(place));
    return !path_within(span_of(setup->root), place);
}

struct survey {
    const struct setup *setup;
    struct project *project;
    const struct project *before; /* Its digests serve for files whose stamps are the same. */
    uint64_t bytes;
    struct stat outputs[2];
    struct error *err;
};

/* `bellglass eval . 2>log` must not count as a change to the project. */
static bool is_our_output(const struct survey *survey, const struct stat *status)
{
    for (size_t i = 0; i < COUNT(survey->outputs); i++)
        if (status->st_ino == survey->outputs[i].st_ino
            && status->st_dev == survey->outputs[i].st_dev)
            return true;
    return false;
}

static bool is_other_runs(const char *folder, const char *name)
{
    if (strcmp(name, RUNS_FOLDER) != 0 && strcmp(name, LIFTS_FOLDER) != 0)
        return false;
    AUTO_FREE char *evaluation = path_join(folder, RUN_EVALUATION);
    return path_is_file(evaluation);
}

static struct digest stamp_of(const struct stat *status)
{
    const int64_t facts[] = { (int64_t)status->st_ino, status->st_size, status->st_ctim.tv_sec,
                              status->st_ctim.tv_nsec };
    return digest_of((struct span){ (const char *)facts, sizeof(facts) });
}

static struct digest content_of(const char *path, const struct stat *status)
{
    struct digest digest = { 0 };
    struct error unreadable;
    char link[PATH_MAX];
    ssize_t size = S_ISLNK(status->st_mode) ? readlink(path, link, sizeof(link)) : 0;
    if (size > 0)
        digest = digest_of((struct span){ link, (size_t)size });
    else if (S_ISREG(status->st_mode))
        digest_file(path, &digest, &unreadable);

    /* Like git, it takes the run bit and no other. */
    AUTO_FREE char *kind = string_format(
        "%o", status->st_mode & (S_ISREG(status->st_mode) ? S_IFMT | S_IXUSR : S_IFMT));
    return digest_chain(&digest, span_of(kind));
}

static bool add_entry(struct survey *survey, const char *path, const struct stat *status)
{
    struct project *project = survey->project;
    survey->bytes += S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0;
    if (project->count == ENTRIES_MAX || survey->bytes > (uint64_t)GIB_MAX * KIB * MIB) {
        error_store(survey->err, ERROR_USAGE, "the root holds more than %zu files or %d GiB, at %s",
                    ENTRIES_MAX, GIB_MAX, path);
        return error_advise(survey->err, "Name a smaller \"root\", or \"hide\" what is large.");
    }
    const struct project *before = survey->before;
    const struct project_entry *old =
        before && project->count < before->count ? &before->entries[project->count] : NULL;
    struct project_entry entry = { string_copy(path + strlen(survey->setup->root) + 1),
                                   stamp_of(status),
                                   { { 0 } } };
    bool is_known = old && memcmp(&old->stamp, &entry.stamp, sizeof(entry.stamp)) == 0;
    entry.content = is_known ? old->content : content_of(path, status);
    struct digest named = digest_chain(&entry.content, span_of(entry.path));
    project->digest =
        digest_chain(&project->digest, (struct span){ (const char *)named.bytes, DIGEST_SIZE });
    *ARRAY_PUSH(project->entries, project->count) = entry;
    return true;
}

static bool read_folder(struct survey *survey, const char *folder);

/* A folder that is only there to hold the runs is no part of the project. */
static bool read_entry(struct survey *survey, const char *path, const struct stat *status)
{
    const char *home = survey->setup->home;
    size_t count = survey->project->count;
    if (S_ISDIR(status->st_mode) && !read_folder(survey, path))
        return false;
    return (home && survey->project->count == count && path_within(span_of(home), path))
        || add_entry(survey, path, status);
}

/* The recursion ends where a path grows too long for the kernel. */
static bool read_folder(struct survey *survey, const char *folder)
{
    AUTO(list_free) struct list names = { 0 };
    tree_names(folder, &names);
    bool is_top = strcmp(folder, survey->setup->root) == 0;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct stat status;
        if ((is_top && strcmp(names.items[i], ".git") == 0) || is_left_out(survey->setup, path)
            || !disk_lstat(path, &status) || is_our_output(survey, &status))
            continue;
        if (S_ISDIR(status.st_mode) && is_other_runs(folder, names.items[i]))
            list_add(&survey->project->other_runs, path);
        else if (!read_entry(survey, path, &status))
            return false;
    }
    return true;
}

static bool survey_root(struct survey survey)
{
    fstat(STDOUT_FILENO, &survey.outputs[0]);
    fstat(STDERR_FILENO, &survey.outputs[1]);
    return read_folder(&survey, survey.setup->root);
}

bool project_read(struct project *project, const struct setup *setup, struct error *err)
{
    clock_await_file_times(clock_wall());
    return survey_root((struct survey){ .setup = setup, .project = project, .err = err });
}

static bool has_path(const struct project *project, const char *path)
{
    for (size_t i = 0; i < project->count; i++)
        if (strcmp(project->entries[i].path, path) == 0)
            return true;
    return false;
}

/* The two differ, so at least one of them has an entry where they part. */
static const char *first_difference(const struct project *before, const struct project *now)
{
    size_t at = 0;
    while (at < before->count && at < now->count
           && strcmp(before->entries[at].path, now->entries[at].path) == 0
           && digest_equals(&before->entries[at].content, &now->entries[at].content))
        at++;
    bool is_new = at < now->count && !has_path(before, now->entries[at].path);
    const struct project *holder = is_new ? now : before;
    return at < holder->count ? holder->entries[at].path : ".";
}

bool project_check_unchanged(const struct project *before, const struct setup *setup,
                             struct error *err)
{
    AUTO(project_free) struct project now = { 0 };
    if (!survey_root(
            (struct survey){ .setup = setup, .project = &now, .before = before, .err = err }))
        return false;
    if (digest_equals(&now.digest, &before->digest))
        return true;
    error_store(err, ERROR_HOST, "the project changed during the trials, at %s",
                first_difference(before, &now));
    return error_advise(err,
                        "No run was kept. Try again while nothing edits it, or list a file that "
                        "always changes in the registry's \"hide\".");
}

void project_free(struct project *project)
{
    for (size_t i = 0; i < project->count; i++)
        free(project->entries[i].path);
    free(project->entries);
    list_free(&project->other_runs);
    *project = (struct project){ 0 };
}

struct search {
    const struct setup *setup;
    struct list *files;
    size_t visits;
};

static bool is_entered_unnamed(const char *name)
{
    return name[0] != '.' && strcmp(name, "node_modules") != 0 && strcmp(name, "site-packages") != 0
        && strcmp(name, "__pycache__") != 0;
}

static bool match_in(struct search *search, const char *folder, struct span pattern);

static bool match_entry(struct search *search, const char *path, struct span rest)
{
    struct stat status;
    if (is_left_out(search->setup, path) || !disk_lstat(path, &status))
        return true;
    if (S_ISDIR(status.st_mode))
        return match_in(search, path, rest);
    if (S_ISREG(status.st_mode) && rest.size == 0)
        list_add(search->files, path + strlen(search->setup->root) + 1);
    return search->files->count <= MATCHES_MAX;
}

static bool match_in(struct search *search, const char *folder, struct span pattern)
{
    struct span part = span_of("**"), rest = pattern;
    while (span_split(&rest, '/', &part) && (part.size == 0 || span_is(part, ".")))
        part = span_of("**");
    bool is_deep = span_is(part, "**");
    if (is_deep && rest.size > 0 && !match_in(search, folder, rest))
        return false;

    AUTO_FREE char *glob = span_copy(part);
    AUTO(list_free) struct list names = { 0 };
    tree_names(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *path = path_join(folder, name);
        bool matches = is_deep ? is_entered_unnamed(name)
                               : strcmp(glob, name) == 0 || fnmatch(glob, name, FNM_PERIOD) == 0;
        if (++search->visits > ENTRIES_MAX
            || (matches && !match_entry(search, path, is_deep && rest.size > 0 ? pattern : rest)))
            return false;
    }
    return true;
}

bool project_match(const struct setup *setup, const char *pattern, struct list *files)
{
    return strlen(pattern) < PATH_MAX
        && match_in(&(struct search){ setup, files, 0 }, setup->root, span_of(pattern));
}
