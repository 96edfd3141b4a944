/* `eval` makes a run of an evaluation, and scores it. */
#include "replay/command/commands.h"
#include "replay/eval/options.h"
#include "replay/eval/scout.h"
#include "replay/score/scoring.h"
#include "replay/setup/mutants.h"
#include "replay/track/conclude.h"

/* Returns the path of the sealed run, or NULL. */
static char *make_run(struct setup *setup, struct lab_options options, struct error *err)
{
    bool scouts = options.scouts && (!options.shard || options.shard->index == 1);
    AUTO(mutants_free) struct mutants drawn = { 0 };
    AUTO(lab_close) struct lab lab = { 0 };
    if (!mutants_draw(setup, &drawn, err) || !lab_open(&lab, setup, options, err)
        || !lab_run(&lab, err) || (scouts && !scouts_add(&lab, err)))
        return NULL;
    lab_add_mutants(&lab, &setup->declared, ARM_DECLARED);
    lab_add_mutants(&lab, &drawn, ARM_AUTOMATIC);
    return lab_run(&lab, err) && lab_seal(&lab, err) ? lab_publish(&lab, err) : NULL;
}

static bool run_eval(struct invocation *invocation, struct error *err)
{
    AUTO_FREE char *home = NULL;
    if (!options_read_home(&home, invocation, err))
        return false;
    AUTO(setup_free) struct setup setup = { .home = home };
    AUTO(scoring_free) struct scoring scoring = { 0 };
    AUTO(secret_key_free) struct secret_key *key = NULL;
    struct lab_options options;
    const char *key_file = invocation_value(invocation, "sign");
    if (!options_load_setup(&setup, invocation, err)
        || !options_read(&options, &setup, invocation, err)
        || !scoring_start(&scoring, &setup.evaluation, invocation, err)
        || (key_file && !(key = secret_key_load(key_file, err))))
        return false;
    scoring.adds_history = true;
    options.labels = &scoring.labels;
    options.key = key;
    options.scouts = !invocation_has(invocation, "no-scouts");
    options.shard = scoring.shard.count > 0 ? &scoring.shard : NULL;

    char *run = make_run(&setup, options, err);
    if (!run)
        return false;
    AUTO(list_free) struct list paths = { 0 };
    list_take(&paths, run);
    return conclude_sources(&scoring, &paths, &invocation->status, err);
}

static const struct flag flags[] = {
    { "trials", "N", "Try the clean project and each mutant this many times (3)", 0 },
    FLAG_JOBS,
    { "max-mutants", "N", "Draw at most this many automatic mutants (20 from the sources)", 0 },
    { "seed", "N", "Draw other automatic mutants (0)", 0 },
    { "no-scouts", NULL, "Make no calls beyond the plan to draft the fixes of gaps", 0 },
    FLAG_TRUST,
    FLAG_LIVE,
    { "label", "KEY=VALUE", "Note a label in the run and its traces", 0 },
    { "sign", "KEYFILE", "Sign the manifest and the traces with this secret key", 0 },
    { "shard", "I/N", "Try only the I-th of N shares of the mutants, for `merge` to join", 0 },
    FLAG_KEEP_IN,
    FLAGS_BASELINE,
    FLAG_HISTORY,
    FLAG_VERBOSE,
    { 0 },
};

const struct command eval_command = {
    .name = "eval",
    .usage = "[OPTIONS] [DIR]",
    .description =
        "Run the plan of DIR/evaluation.json on disposable copies of the project, clean and with\n"
        "each mutant. Seal the traces in DIR/runs, and score them.\n"
        "Exits 0 for PASS and CONCERNS, 1 for FAIL, 10 for a bad evaluation, and 12 if the clean\n"
        "project does not build or start.",
    .example = "bellglass eval evals/grader --jobs 4",
    .flags = flags,
    .more_flags = scoring_flag,
    .max_operands = 1,
    .run = run_eval,
};
