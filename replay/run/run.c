/* Finds a run, and checks it against its seal. */
#include "replay/run/manifest.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sign/signature.h"
#include "replay/tree.h"

#include <sys/stat.h>

#define ID_PATTERN "2*T*Z-*"

char *run_path(const struct run *run, const char *file)
{
    return path_join(run->path, file);
}

/* The type of an entry itself, or 0 where there is none. */
static mode_t type_of(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat status;
    return disk_lstat(path, &status) ? status.st_mode & S_IFMT : 0;
}

/* Taking the manifest away must not turn a run into a plain folder of traces. */
bool run_is_folder(const char *path)
{
    AUTO_FREE char *real = disk_real_path(path);
    if (!real)
        return false;
    const char *name = path_name(real);
    bool has_id = span_matches(span_of(name + (name[0] == '.')), ID_PATTERN);
    int signs = has_id + (type_of(real, RUN_MANIFEST) != 0) + (type_of(real, RUN_SEAL) != 0);
    return signs > 1 || (signs == 1 && type_of(real, RUN_EVALUATION) && type_of(real, RUN_TRACES));
}

char *run_shard_home(const char *path)
{
    AUTO_FREE char *real = disk_real_path(path);
    AUTO_FREE char *parent = real ? path_parent(real) : NULL;
    if (!parent || !span_ends_with(span_of(parent), "/" SHARDS_FOLDER))
        return NULL;
    AUTO_FREE char *runs = path_parent(parent);
    return path_parent(runs);
}

static char *find_in(const char *folder, const char *name, struct error *err)
{
    AUTO_FREE char *runs = path_join(folder, RUNS_FOLDER "/.");
    AUTO(list_free) struct list ids = { 0 };
    tree_names(runs, &ids);
    bool latest = strcmp(name, "latest") == 0;
    const char *found = NULL;
    for (size_t i = 0; i < ids.count; i++) {
        if (!span_matches(span_of(ids.items[i]), ID_PATTERN)
            || !(latest || strstr(ids.items[i], name)))
            continue;
        if (found && !latest) {
            error_store(err, ERROR_USAGE, "\"%s\" fits several runs, such as %s and %s", name,
                        found, ids.items[i]);
            error_store_recovery(err, "Give more of the id.");
            return NULL;
        }
        found = ids.items[i];
    }
    return found ? string_format("%s/" RUNS_FOLDER "/%s", folder, found) : NULL;
}

char *run_find(const char *name, const char *evaluation, struct error *err)
{
    err->message[0] = '\0';
    if (!name[0] || disk_has(name) || strchr(name, '/'))
        return run_is_folder(name) ? string_copy(name) : NULL;
    char *found = NULL;
    if (evaluation) {
        AUTO_FREE char *parent = path_parent(evaluation);
        found = find_in(path_is_folder(evaluation) ? evaluation : parent, name, err);
    }
    return found || err->message[0] ? found : find_in(".", name, err);
}

static bool refuse(const struct run *run, const char *file, const char *what, struct error *err)
{
    error_store(err, ERROR_INVALID, "the run %s is not as it was sealed: %.300s %s", run->path,
                file, what);
    return error_advise(err, "Restore it from a copy, or make a new run with `bellglass eval`.");
}

static bool read_own(const struct run *run, const char *name, size_t limit, struct buffer *text,
                     struct error *err)
{
    AUTO_FREE char *path = run_path(run, name);
    if (type_of(run->path, name) != S_IFREG)
        return refuse(run, name, "is missing", err);
    return io_read_file(path, limit, text, err) || error_recast(err, ERROR_INVALID);
}

static bool read_manifest(struct run *run, struct error *err)
{
    AUTO(buffer_free) struct buffer seal = { 0 };
    AUTO(buffer_free) struct buffer manifest = { 0 };
    if (!read_own(run, RUN_MANIFEST, MANIFEST_SIZE_MAX, &manifest, err)
        || !read_own(run, RUN_SEAL, KIB, &seal, err))
        return false;
    run->seal = digest_of(buffer_span(&manifest));
    AUTO_FREE char *expected = string_format("%s\n", digest_format(&run->seal).named);
    if (!span_is(buffer_span(&seal), expected))
        return refuse(run, RUN_MANIFEST, "does not match the seal", err);
    return manifest_read(run, buffer_span(&manifest), err);
}

static bool is_unsealed(const struct run *run, const char *name, mode_t type)
{
    if (type == S_IFDIR)
        return strcmp(name, run->arm_count > 0 ? RUN_SCORES : RUN_CHANGES) == 0;
    return type == S_IFREG
        && (strcmp(name, RUN_MANIFEST) == 0 || strcmp(name, RUN_SEAL) == 0
            || strcmp(name, RUN_MANIFEST SIGNATURE_SUFFIX) == 0);
}

static bool check_file(const struct run *run, const struct run_file *file, struct error *err)
{
    AUTO_FREE char *path = run_path(run, file->name);
    struct digest digest;
    if (!digest_file(path, &digest, err))
        return error_recast(err, ERROR_INVALID);
    return digest_equals(&digest, &file->digest) || refuse(run, file->name, "was altered", err);
}

/* Only what is found on disk is opened, so a name in the manifest can lead nowhere else. */
static bool check_folder(const struct run *run, const char *prefix, bool *seen, struct error *err)
{
    AUTO_FREE char *folder = run_path(run, prefix);
    AUTO(list_free) struct list names = { 0 };
    if (!tree_names(folder, &names))
        return error_errno(err, "cannot read %s", folder) || error_recast(err, ERROR_INVALID);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *name = string_format("%s%s", prefix, names.items[i]);
        const struct run_file *file = manifest_file(run, name);
        mode_t type = type_of(run->path, name);
        if (type == S_IFDIR && strcmp(name, RUN_TRACES) == 0) {
            if (!check_folder(run, RUN_TRACES "/", seen, err))
                return false;
        } else if (file && type == S_IFREG) {
            seen[file - run->files] = true;
            if (!check_file(run, file, err))
                return false;
        } else if (!is_unsealed(run, name, type)) {
            return refuse(run, name, file ? "is no longer a plain file" : "was added", err);
        }
    }
    return true;
}

bool run_open_sealed(struct run *run, const char *path, struct error *err)
{
    *run = (struct run){ .path = disk_real_path(path) };
    if (!run->path)
        return error_errno(err, "cannot find the run %s", path) || error_recast(err, ERROR_INVALID);
    if (!read_manifest(run, err))
        return false;
    AUTO_FREE bool *seen = memory_new(run->file_count, sizeof(*seen));
    if (!check_folder(run, "", seen, err))
        return false;
    for (size_t i = 0; i < run->file_count; i++)
        if (!seen[i])
            return refuse(run, run->files[i].name, "is missing", err);
    return true;
}

bool run_open(struct run *run, const char *path, struct error *err)
{
    if (!run_open_sealed(run, path, err))
        return false;
    if (run->arm_count > 0)
        return true;
    error_store(err, ERROR_INVALID, "%s was made by `lift`, and has no trials", run->path);
    return error_advise(err, "Give it to `bellglass lift`, or name its " RUN_TRACES " folder.");
}

void trial_free(struct trial *trial)
{
    free(trial->reason);
    for (size_t i = 0; i < trial->trace_count; i++) {
        free(trial->traces[i].file);
        free(trial->traces[i].server);
    }
    free(trial->traces);
    for (size_t i = 0; i < trial->step_count; i++) {
        free(trial->steps[i].id);
        free(trial->steps[i].reason);
    }
    free(trial->steps);
    *trial = (struct trial){ 0 };
}

static void arm_free(struct arm *arm)
{
    free(arm->id);
    free(arm->file);
    free(arm->diff);
    free(arm->plan);
    for (size_t i = 0; i < arm->trial_count; i++)
        trial_free(&arm->trials[i]);
    free(arm->trials);
}

void run_free(struct run *run)
{
    free(run->path);
    free(run->id);
    free(run->time);
    free(run->version);
    list_free(&run->labels);
    for (size_t i = 0; i < run->file_count; i++)
        free(run->files[i].name);
    free(run->files);
    for (size_t i = 0; i < run->arm_count; i++)
        arm_free(&run->arms[i]);
    free(run->arms);
    shard_free(&run->shard);
    for (size_t i = 0; i < run->control_count; i++) {
        free(run->controls[i].time);
        arm_free(&run->controls[i].arm);
    }
    free(run->controls);
    *run = (struct run){ 0 };
}
