/* Runs the evaluation's `build` confined, and turns what it made into a patch. */
#include "replay/eval/errand.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/memory.h"
#include "replay/client/launcher.h"
#include "replay/eval/patch.h"
#include "replay/setup/mutants.h"
#include "replay/tree.h"

static bool run_exec(const struct errand *errand, const char *source, const char *trace,
                     int *status, struct error *err)
{
    AUTO(list_free) struct list argv = { 0 };
    if (!launcher_begin(&argv, "exec", err))
        return false;
    list_take(&argv, string_format("--trace=%s", trace));
    list_take(&argv, string_format("--keep-workspace=%s", errand->patch));
    if (!errand_add_arguments(errand, &errand->setup->build, source, &argv, err))
        return false;
    pid_t pid;
    if (launcher_spawn(&argv, -1, -1, -1, &pid, err) && launcher_wait(pid, status, err))
        return true;
    errno = err->number;
    return error_errno(err, "cannot start the build");
}

static bool build(const struct errand *errand, int *status, struct error *err)
{
    const char *root = errand->setup->root;
    const struct mutant *mutant = errand->mutant;
    AUTO_FREE char *source = string_format("%s/%s.source", errand->work_folder, errand->name);
    AUTO_FREE char *trace = string_format("%s" TRACE_SUFFIX, source);
    bool done = io_make_folders(source, err) && (!mutant || mutant_write(mutant, root, source, err))
        && run_exec(errand, source, trace, status, err)
        && (*status != 0
            || (patch_complete(root, errand->patch, trace, err)
                && (!mutant || mutant_write(mutant, root, errand->patch, err))));
    tree_remove(source);
    tree_remove(trace);
    return done;
}

void errand_build(const struct errand *errand, struct trial *outcome)
{
    int64_t start = clock_monotonic();
    struct error err;
    int status = 0;
    if (!build(errand, &status, &err)) {
        outcome->state = TRIAL_ERROR;
        outcome->reason = string_copy(err.message);
    } else if (status != 0) {
        outcome->state = status == EXIT_OWN_FAILURE ? TRIAL_ERROR : TRIAL_NOT_BUILT;
        outcome->reason = string_format("the build exited with status %d", status);
    }
    outcome->start_ms = (clock_monotonic() - start) / NS_PER_MS;
}
