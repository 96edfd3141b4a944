/* `merge` joins the shards of a job into one score. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/command/commands.h"
#include "replay/eval/options.h"
#include "replay/score/parts.h"
#include "replay/score/ruleset.h"
#include "replay/score/store.h"
#include "replay/track/conclude.h"

/* The evaluation in whose runs/ a shard lies. Its baseline must not be passed over. */
static char *find_evaluation(const struct part *part, struct error *err)
{
    AUTO_FREE char *run = store_home(part->score.path);
    AUTO_FREE char *folder = run ? run_shard_home(run) : NULL;
    AUTO_FREE char *file = folder ? path_join(folder, RUN_EVALUATION) : NULL;
    if (file && path_is_file(file))
        return take_string(&file);
    error_store(err, ERROR_USAGE, "the shard %s does not lie beside its evaluation",
                run ? run : part->score.path);
    error_store_recovery(err, "Name that with --evaluation DIR.");
    return NULL;
}

static bool load_evaluation(struct evaluation *evaluation, const struct parts *parts,
                            struct invocation *invocation, struct error *err)
{
    const char *named = invocation_value(invocation, "evaluation");
    if (!named && !(parts_are_runs(parts) && parts_are_complete(parts)))
        return true;
    AUTO_FREE char *place = named ? string_copy(named) : find_evaluation(parts->first, err);
    return place && evaluation_load(evaluation, place, &invocation->defects, err);
}

static bool check_rules(const struct scoring *scoring, const struct score *model, struct error *err)
{
    AUTO(document_free) struct document ruleset = { 0 };
    AUTO(list_free) struct list changes = { 0 };
    if (!scoring->evaluation->config.name)
        return true;
    ruleset_make(&ruleset, scoring);
    ruleset_list_changes(model->ruleset.root, ruleset.root, &changes);
    if (changes.count == 0)
        return true;
    error_store(err, ERROR_INVALID, "the rules of %s differ from the shards', at %s",
                scoring->evaluation->config.name, changes.items[0]);
    return error_advise(err,
                        "Merge with the evaluation that made the shards, and then score the "
                        "result under other rules.");
}

/* Without the opinions that failed a shard, the whole would come out as CONCERNS. */
static bool check_judged(const struct score *score, const struct parts *parts, struct error *err)
{
    for (size_t i = 0; i < parts->count && card_is_provisional(score->cards); i++) {
        const struct score *shard = &parts->items[i].score;
        if (shard->tally.judged && !card_is_provisional(shard->cards)) {
            error_store(err, ERROR_INVALID,
                        "the merge lacks opinions that the judge gave shard %zu", i + 1);
            return error_advise(
                err, "Pass --trust to ask it again, or merge where its replies are cached.");
        }
    }
    return true;
}

/* The run is scored like any other, so no card of a shard's is taken on trust. */
static bool merge_runs(const struct parts *parts, struct scoring *scoring,
                       struct invocation *invocation, struct error *err)
{
    AUTO_FREE char *home = NULL;
    AUTO_FREE char *beside = path_parent(scoring->evaluation->config.name);
    if (!options_read_home(&home, invocation, err))
        return false;
    if (!home && !(home = disk_real_path(beside)))
        return error_errno(err, "cannot find %s", beside);
    char *run = parts_join_runs(parts, home, scoring->trusted, err);
    if (!run)
        return false;
    AUTO(list_free) struct list paths = { 0 };
    AUTO(score_free) struct score score = { 0 };
    list_take(&paths, run);
    if (!score_make(&score, scoring, &paths, err) || !check_judged(&score, parts, err))
        return false;
    scoring->adds_history = true;
    invocation->status = conclude_score(scoring, &score);
    return true;
}

static bool merge_cards(struct parts *parts, const struct scoring *scoring,
                        struct invocation *invocation, struct error *err)
{
    bool of_runs = parts_are_runs(parts);
    if (!of_runs && (scoring->history || invocation_has(invocation, "keep-in"))) {
        error_store(err, ERROR_USAGE, "--history and --keep-in are for the shards of `eval`");
        return error_advise(err, "These come from `score`. Name their score's folder with --into.");
    }
    AUTO(score_free) struct score score = { 0 };
    AUTO_FREE char *home = of_runs ? NULL : store_home(parts->first->score.path);
    if (!parts_pool_cards(parts, &score, err)
        || !score_assemble(&score, scoring, &parts->first->score, home, err))
        return false;
    invocation->status = conclude_score(scoring, &score);
    return true;
}

static bool run_merge(struct invocation *invocation, struct error *err)
{
    AUTO(parts_free) struct parts parts = { 0 };
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(scoring_free) struct scoring scoring = { 0 };
    if (!parts_gather(&parts, &invocation->operands, err)
        || !load_evaluation(&evaluation, &parts, invocation, err)
        || !scoring_start(&scoring, &evaluation, invocation, err))
        return false;
    const struct score *model = &parts.first->score;
    scoring_adopt(&scoring, model->ruleset.root, json_member(model->head.root, "labels"));
    if (!check_rules(&scoring, model, err))
        return false;
    return parts_are_runs(&parts) && parts_are_complete(&parts)
        ? merge_runs(&parts, &scoring, invocation, err)
        : merge_cards(&parts, &scoring, invocation, err);
}

static const struct flag flags[] = {
    { "evaluation", "DIR", "The evaluation that made the shards, if they are not beside it", 0 },
    { "into", "DIR", "Keep the score in DIR, not in the usual scores/", 0 },
    FLAG_KEEP_IN,
    FLAG_HISTORY,
    FLAGS_BASELINE,
    { "trust", NULL, "Let the evaluation's judge be asked what this machine has not cached", 0 },
    { "strict", NULL, "Exit 1 for CONCERNS too", 0 },
    { "json", NULL, "Print the score as JSON", 0 },
    { 0 },
};

const struct command merge_command = {
    .name = "merge",
    .usage = "[OPTIONS] SCORE|DIR...",
    .description =
        "Join what `eval` or `score` made with --shard, and give the verdict of the whole job.\n"
        "A folder stands for the shards below it. Exits 0 for PASS and CONCERNS, 1 for FAIL, and "
        "3 if\na shard is missing, altered, made twice or of another job.",
    .example = "bellglass merge evals/grader/runs/shards",
    .flags = flags,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_merge,
};
