#include "replay/score/sources.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/numbering.h"
#include "common/path.h"
#include "replay/run/run.h"
#include "replay/score/results.h"
#include "replay/store/catalog.h"
#include "replay/store/selection.h"

struct gathering {
    struct list *paths;
    struct numbering seen; /* How often each real path was met. */
};

static void add_once(struct gathering *gathering, const char *path)
{
    AUTO_FREE char *real = disk_real_path(path);
    if (++*numbering_place(&gathering->seen, span_of(real ?: path)) == 1)
        list_add(gathering->paths, path);
}

/* The run that `merge` made of some shards stands for them. */
static void add_run(struct gathering *gathering, const char *run)
{
    AUTO_FREE char *home = run_shard_home(run);
    if (!home)
        add_once(gathering, run);
}

/* A mutant's trace must not be taken for the server's own, so its run stands in for it. */
static void add_found(struct gathering *gathering, const char *trace)
{
    AUTO_FREE char *run = results_run_of(trace);
    if (run)
        add_run(gathering, run);
    else
        add_once(gathering, trace);
}

static bool add_folder(struct gathering *gathering, const char *name, struct error *err)
{
    AUTO(list_free) struct list names = { 0 };
    AUTO(list_free) struct list traces = { 0 };
    if (run_is_folder(name)) {
        add_once(gathering, name);
        return true;
    }
    list_add(&names, name);
    if (!catalog_gather(&names, NULL, &traces, err))
        return false;
    for (size_t i = 0; i < traces.count; i++)
        add_found(gathering, traces.items[i]);

    /* A run that has lost all its traces must not be overlooked. */
    AUTO(list_free) struct list runs = { 0 };
    AUTO(list_free) struct list scores = { 0 };
    results_find(name, &runs, &scores);
    for (size_t i = 0; i < runs.count; i++)
        add_run(gathering, runs.items[i]);
    return true;
}

/* Ids start with their time, so the later one is the greater. */
static bool add_named(struct gathering *gathering, const struct invocation *invocation,
                      const char *name, struct error *err)
{
    const char *folder = invocation_value(invocation, "trace-dir");
    struct error of_runs = { 0 };
    AUTO_FREE char *run = folder || path_is_file(name)
        ? NULL
        : run_find(name, invocation_value(invocation, "evaluation"), &of_runs);
    AUTO(list_free) struct list traces = { 0 };
    if (!catalog_find(name, folder, &traces, err) && !run) {
        if (of_runs.message[0])
            *err = of_runs;
        return false;
    }
    bool is_run =
        run && (traces.count == 0 || strcmp(path_name(run), path_name(traces.items[0])) > 0);
    add_once(gathering, is_run ? run : traces.items[0]);
    return true;
}

/* A score has a --label of its own, so traces are chosen by --with-label. */
static bool read_selection(struct selection *selection, const struct invocation *invocation,
                           struct error *err)
{
    static const struct flag label = { .name = "label" };

    AUTO_FREE struct given_flag *flags = memory_new(invocation->flag_count, sizeof(*flags));
    struct invocation renamed = { .flags = flags };
    for (size_t i = 0; i < invocation->flag_count; i++) {
        struct given_flag given = invocation->flags[i];
        if (strcmp(given.flag->name, "with-label") == 0)
            flags[renamed.flag_count++] = (struct given_flag){ &label, given.value };
        else if (strcmp(given.flag->name, label.name) != 0)
            flags[renamed.flag_count++] = given;
    }
    return selection_read(selection, &renamed, err);
}

/* A run is taken whole, if any trace of its is. */
static bool takes(const struct selection *selection, const char *path)
{
    AUTO(list_free) struct list traces = { 0 };
    AUTO(run_free) struct run run = { 0 };
    struct error unscorable;
    if (!path_is_folder(path))
        list_add(&traces, path);
    else if (!run_open(&run, path, &unscorable))
        return true;
    for (size_t i = 0; run.arm_count > 0 && i < run.arms[0].trials[0].trace_count; i++)
        list_take(&traces, run_path(&run, run.arms[0].trials[0].traces[i].file));
    selection_filter(selection, &traces);
    return traces.count > 0;
}

static bool gather(const struct invocation *invocation, struct list *paths, struct error *err)
{
    AUTO(selection_free) struct selection selection = { 0 };
    AUTO(list_free) struct list all = { 0 };
    struct gathering gathering = { .paths = &all };
    bool found = read_selection(&selection, invocation, err);
    for (size_t i = 0; i < invocation->operands.count && found; i++) {
        const char *name = invocation->operands.items[i];
        found = path_is_folder(name) ? add_folder(&gathering, name, err)
                                     : add_named(&gathering, invocation, name, err);
    }
    numbering_free(&gathering.seen);
    for (size_t i = 0; i < all.count && found; i++)
        if (!selection_is_narrow(&selection) || takes(&selection, all.items[i]))
            list_add(paths, all.items[i]);
    return found;
}

static const struct digest *evaluation_digest(const struct run *run)
{
    for (size_t i = 0; i < run->file_count; i++)
        if (strcmp(run->files[i].name, RUN_EVALUATION) == 0)
            return &run->files[i].digest;
    return NULL;
}

static bool find_evaluation(const struct list *paths, char **path, struct error *err)
{
    struct digest first;
    for (size_t i = 0; i < paths->count; i++) {
        AUTO(run_free) struct run run = { 0 };
        /* A run that is read only at a second try would be scored without its oracles. */
        AUTO(disk_check_error) struct error unscorable = { 0 };
        if (!path_is_folder(paths->items[i]) || !run_open(&run, paths->items[i], &unscorable))
            continue;
        const struct digest *digest = evaluation_digest(&run);
        if (digest && !*path) {
            first = *digest;
            *path = run_path(&run, RUN_EVALUATION);
        } else if (digest && !digest_equals(digest, &first)) {
            error_store(err, ERROR_USAGE, "the runs were made with different evaluations");
            return error_advise(err,
                                "For the newest run alone, write: latest --evaluation DIR. To hold "
                                "them all to one, add --evaluation DIR.");
        }
    }
    return true;
}

bool sources_load(const struct invocation *invocation, struct list *paths,
                  struct evaluation *evaluation, struct defects *defects, struct error *err)
{
    const char *named = invocation_value(invocation, "evaluation");
    AUTO_FREE char *sealed = NULL;
    if (named)
        return evaluation_load(evaluation, named, defects, err) && gather(invocation, paths, err);
    return gather(invocation, paths, err) && find_evaluation(paths, &sealed, err)
        && (!sealed || evaluation_load(evaluation, sealed, defects, err));
}
