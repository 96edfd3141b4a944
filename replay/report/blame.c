#include "replay/report/blame.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/json/number.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/run/run.h"

/* NULL unless `path` lies below `folder`. */
static char *below(const char *path, const char *folder)
{
    if (!path || !folder || path[0] != '/' || folder[0] != '/'
        || !path_within(span_of(path), folder))
        return NULL;
    const char *rest = path + strlen(folder);
    rest += strspn(rest, "/");
    return *rest ? string_copy(rest) : NULL;
}

/* NULL unless it is a file below the current folder, which is taken for the repository's top. */
static char *in_repository(const char *path)
{
    AUTO_FREE char *here = disk_current_folder();
    AUTO_FREE char *real = path && path_is_file(path) ? disk_real_path(path) : NULL;
    return below(real, here);
}

/* The evaluation as the user edits it, not the copy that a run seals. NULL where there is none. */
static char *evaluation_file(const struct report *report, const struct item *item)
{
    if (report->evaluation)
        return path_is_folder(report->evaluation) ? path_join(report->evaluation, RUN_EVALUATION)
                                                  : string_copy(report->evaluation);
    bool of_run = item->card && item->card->is_run && item->card->path;
    return of_run ? string_format("%s/../../" RUN_EVALUATION, item->card->path) : NULL;
}

/* A path that starts at an evaluation's root. */
static char *in_project(const struct report *report, const struct item *item, const char *name)
{
    AUTO_FREE char *file = evaluation_file(report, item);
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    struct error unreadable;
    if (!file || !path_is_file(file) || !evaluation_load(&evaluation, file, &defects, &unreadable))
        return string_copy(name);
    AUTO_FREE char *folder = path_parent(file);
    AUTO_FREE char *written = json_copy_text(json_member(evaluation.config.root, "root"));
    AUTO_FREE char *root = path_join(folder, written ? written : ".");
    AUTO_FREE char *path = path_join(root, name);
    char *found = in_repository(path);
    return found ? found : string_copy(name);
}

static int64_t line_naming(const char *file, const char *name)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO_FREE char *quoted = string_format("\"%s\"", name);
    struct error unreadable;
    int64_t number = 1;
    io_read_file(file, CONFIG_SIZE_MAX, &bytes, &unreadable);
    relax_text(buffer_span(&bytes), &text);
    for (struct span line, rest = buffer_span(&text); span_split(&rest, '\n', &line); number++)
        if (span_contains(line, span_of(quoted)))
            return number;
    return 1;
}

static struct blame blame_evaluation(const struct report *report, const struct item *item)
{
    AUTO_FREE char *path = evaluation_file(report, item);
    char *file = in_repository(path);
    if (!file)
        return (struct blame){ string_copy(RUN_EVALUATION), 1 };
    return (struct blame){ file, line_naming(file, item->tool ? item->tool : item->name) };
}

/* The name must be the same in each run, or an alert is closed and opened again. */
static char *server_file(const struct report *report, const struct item *item)
{
    const struct exhibit *exhibit = item->exhibit;
    const struct json *header = exhibit ? exhibit->header.root : NULL;
    AUTO_FREE char *target = json_copy_text(json_member(json_member(header, "target"), "path"));
    AUTO_FREE char *cwd = json_copy_text(json_member(header, "cwd"));
    AUTO_FREE char *in_cwd = below(target, cwd);
    if (in_cwd && exhibit && exhibit->run)
        return in_project(report, item, in_cwd);
    char *file = in_repository(target);
    if (file || in_cwd)
        return file ? file : take_string(&in_cwd);
    const char *server = exhibit ? exhibit->server : NULL;
    return string_copy(server && *server ? server : "mcp-server");
}

struct blame blame_find(const struct report *report, const struct item *item)
{
    AUTO_FREE char *mutated = json_copy_text(json_member(item->json, "file"));
    int64_t line = 1;
    if (item->kind == ITEM_PROBE && mutated) {
        json_to_integer(json_member(item->json, "line"), &line);
        return (struct blame){ in_project(report, item, mutated), line > 0 ? line : 1 };
    }
    if (item->kind != ITEM_FINDING && item->kind != ITEM_EVIDENCE)
        return blame_evaluation(report, item);
    if (!report->location)
        return (struct blame){ server_file(report, item), 1 };
    char *named = in_repository(report->location);
    return (struct blame){ named ? named : string_copy(report->location), 1 };
}

void blame_free(struct blame *blame)
{
    free(blame->file);
}
