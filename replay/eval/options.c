#include "replay/eval/options.h"

#include "common/disk.h"
#include "common/io.h"
#include "replay/flags.h"

#define JOBS_MAX 256

bool options_read_home(char **home, const struct invocation *invocation, struct error *err)
{
    const char *named = invocation_value(invocation, "keep-in");
    return !named || (io_make_folders(named, err) && (*home = disk_real_path(named)))
        || error_errno(err, "cannot keep runs in %s", named);
}

bool options_load_setup(struct setup *setup, struct invocation *invocation, struct error *err)
{
    setup->trusted = invocation_has(invocation, "trust");
    return setup_load(setup, flags_operand_or(invocation, "."), &invocation->defects, err);
}

bool options_read(struct lab_options *options, struct setup *setup,
                  const struct invocation *invocation, struct error *err)
{
    int64_t jobs = 0;
    if (!flags_read_number(invocation, "jobs", 1, JOBS_MAX, &jobs, err)
        || !flags_read_number(invocation, "trials", 1, TRIALS_MAX, &setup->trials, err)
        || !flags_read_number(invocation, "seed", 0, INT64_MAX, &setup->seed, err)
        || !flags_read_number(invocation, "max-mutants", 0, MUTANTS_MAX, &setup->max_mutants, err))
        return false;
    *options = (struct lab_options){
        .jobs = (size_t)jobs,
        .trials = (size_t)setup->trials,
        .live = invocation_has(invocation, "live"),
        .verbose = invocation_has(invocation, "verbose"),
    };
    return true;
}
