/* The tools that make a score. */
#include "common/advice.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/judge/stamp.h"
#include "replay/run/run.h"
#include "replay/score/print.h"
#include "replay/score/ruleset.h"
#include "replay/score/store.h"
#include "replay/serve/query.h"
#include "replay/track/baseline.h"
#include "replay/track/history.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define BRIEF_ITEMS_MAX ((size_t)10)

static bool needs_attention(const struct json *item)
{
    const struct json *state = json_member(item, "state");
    bool is_automatic = json_text_is(json_member(item, "kind"), "source")
        || json_text_is(json_member(item, "kind"), "answer");
    return !json_text_is(state, "pass") && !json_member(item, "setApart")
        && !(is_automatic && json_text_is(state, "caught"));
}

/* What --json prints, with the first few items of each list. */
static void put_brief(struct query *query, const struct json *result)
{
    static const char *const whole[] = { "verdict", "summary",    "rulesetHash",    "rulesChanged",
                                         "traces",  "evaluated",  "alreadyCurrent", "passed",
                                         "failed",  "notChecked", "strength",       "judgeStatus",
                                         "labels" };
    static const char *const lists[] = { "unscorable", "checks", "findings", "probes", "gaps" };

    for (size_t i = 0; i < COUNT(whole); i++)
        json_put_value(&query->out, whole[i], json_member(result, whole[i]));
    size_t more = 0;
    for (size_t i = 0; i < COUNT(lists); i++) {
        size_t count = 0;
        json_open_array(&query->out, lists[i]);
        JSON_EACH (item, json_member(result, lists[i]))
            if (needs_attention(item) && count++ < BRIEF_ITEMS_MAX)
                query_put(query, NULL, item);
        json_close_array(&query->out);
        more += count - size_min(count, BRIEF_ITEMS_MAX);
    }
    json_put_integer(&query->out, "more", (int64_t)more);
    if (json_is(json_member(result, "baseline"), JSON_OBJECT))
        json_put_value(&query->out, "regressions",
                       json_member(json_member(result, "baseline"), "regressions"));
}

static void put_score(struct query *query, const struct score *score)
{
    AUTO(document_free) struct document result = { 0 };
    struct json_writer writer = document_begin(&result);
    json_open_object(&writer, NULL);
    score_put_members(&writer, score);
    json_close_object(&writer);
    put_brief(query, document_parse(&result));
}

/* Its stdin and stdout must not be the client's, and it must not outlive us. */
static _Noreturn void become(const struct list *words, int output, pid_t parent)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent
        && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0)
        execv(words->items[0], words->items);
    _exit(EXIT_HOST);
}

static bool capture(const struct list *words, struct document *printed, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "cannot start the evaluation");
    AUTO_CLOSE int input = ends[0];
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        become(words, ends[1], parent);
    close(ends[1]);
    if (child < 0)
        return error_errno(err, "cannot start the evaluation");
    io_read_rest(input, SCORE_FILE_BYTES_MAX, &printed->text);
    close_fd(&input);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return document_parse(printed)
        || error_set(err, ERROR_HOST, "the evaluation ended without a result");
}

static bool pass_on_error(const struct json *error, struct error *err)
{
    AUTO_FREE char *message = json_copy_text(json_member(error, "message"));
    AUTO_FREE char *recovery = json_copy_text(json_member(error, "recovery"));
    error_store(err,
                json_text_is(json_member(error, "code"), "defects") ? ERROR_DEFECTS : ERROR_HOST,
                "%s", message ? message : "");
    return error_advise(err, "%s", recovery ? recovery : "");
}

static void add_options(struct query *query, struct list *words)
{
    int64_t trials;
    if (json_to_integer(json_member(query->arguments, "trials"), &trials))
        list_take(words, string_format("--trials=%lld", (long long)trials));
    if (json_is_true(json_member(query->arguments, "mutate")))
        list_add(words, "--mutate");
    if (query->service->trusts)
        list_add(words, "--trust");
}

/* Trying would only be refused, and would look like an attempt to get out. */
static bool check_unconfined(struct error *err)
{
    if (strcmp(path_home(), SANDBOX_HOME) != 0)
        return true;
    error_store(err, ERROR_HOST, "this server is itself in a sandbox, where it can make no other");
    return error_advise(err,
                        "The user can run `bellglass eval`, or start `bellglass serve` unwrapped.");
}

bool tool_run_suite(struct query *query, struct error *err)
{
    const char *suite = query_suite(query, err);
    const char *program =
        suite && check_unconfined(err) ? query_keep(query, path_program("bellglass", err)) : NULL;
    const char *home = program ? shelf_add_scratch(&query->service->shelf, suite, err) : NULL;
    if (!home)
        return false;
    AUTO(list_free) struct list words = { 0 };
    AUTO(document_free) struct document printed = { 0 };
    list_add(&words, program);
    list_add(&words, "eval");
    list_add(&words, "--json");
    list_take(&words, string_format("--keep-in=%s", home));
    add_options(query, &words);
    list_add(&words, suite);
    if (!capture(&words, &printed, err))
        return false;
    const char *run = query_keep(query, json_copy_text(json_member(printed.root, "run")));
    if (!run)
        return pass_on_error(json_member(printed.root, "error"), err);
    json_put_string(&query->out, "run", path_name(run));
    put_brief(query, printed.root);
    return true;
}

/* Where there are several suites and none is named, the built-in rules alone apply. */
bool tool_evaluate_output(struct query *query, struct error *err)
{
    AUTO(score_free) struct score score = { 0 };
    const char *trace = query_trace(query, err);
    const char *suite = trace ? query_suite(query, err) : NULL;
    if (!trace || (!suite && json_member(query->arguments, "suite"))
        || !query_score(query, &score, trace, suite, err))
        return false;
    put_score(query, &score);
    return true;
}

static bool refuse_place(const char *name, const char *why, struct error *err)
{
    error_store(err, ERROR_USAGE, "a score cannot go into %.200s, which %s", name, why);
    return error_advise(err, "Name a new folder whose parent exists, or leave `into` out.");
}

/* Only one new folder is made, and under no name that an evaluation or a run gives a meaning. */
static bool check_place(const struct shelf *shelf, const char *into, struct error *err)
{
    static const char *const reserved[] = { RUN_EVALUATION,  RUNS_FOLDER,  RUN_MANIFEST, RUN_SEAL,
                                            BASELINE_FOLDER, HISTORY_FILE, STAMP_FILE };

    const char *name = shelf_name(shelf, into);
    AUTO_FREE char *above = path_parent(into);
    if (!path_is_folder(above) || !shelf_holds(shelf, above))
        return refuse_place(name, "has no parent folder", err);
    for (struct span part, rest = span_of(name); span_split(&rest, '/', &part);)
        for (size_t i = 0; i < COUNT(reserved); i++)
            if (span_is(part, reserved[i]) || span_starts_with(part, "."))
                return refuse_place(name, "has a name that is kept for something else", err);
    for (; shelf_holds(shelf, above) && strlen(above) > 1;
         string_replace(&above, path_parent(above)))
        if (run_is_folder(above) || score_is_folder(above))
            return refuse_place(name, "lies inside a run or a score", err);
    return true;
}

static const char *choose_run(struct query *query, const char *suite, struct error *err)
{
    const char *run = query_run(query, suite, "run", err);
    if (!run || shelf_holds(&query->service->shelf, run))
        return run;
    error_store(err, ERROR_USAGE, "the run %s is in scratch space, where no score is kept",
                path_name(run));
    error_store_recovery(err, "Call explain_result with `currentRules`, or name a stored run.");
    return NULL;
}

/* A score that is there already is left exactly as it is, labels and all. */
static bool is_stored(const char *run, const struct scoring *scoring, char **place)
{
    AUTO(document_free) struct document ruleset = { 0 };
    ruleset_make(&ruleset, scoring);
    struct digest hash = ruleset_hash(&ruleset);
    *place = scoring->into
        ? string_copy(scoring->into)
        : string_format("%s/" SCORES_FOLDER "/%s", run, digest_format(&hash).hex);
    struct stat status;
    return disk_lstat(*place, &status);
}

static bool rescore(struct query *query, struct scoring *scoring, const char *run,
                    struct error *err)
{
    AUTO(score_free) struct score score = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    AUTO_FREE char *place = NULL;
    list_add(&paths, run);
    scoring->transient = is_stored(run, scoring, &place);
    if (scoring->transient && scoring->into)
        return refuse_place(shelf_name(&query->service->shelf, place), "exists", err);
    if (!score_make(&score, scoring, &paths, err))
        return false;
    json_put_string(&query->out, "score",
                    score.path || scoring->transient ? shelf_name(&query->service->shelf, place)
                                                     : NULL);
    json_put_boolean(&query->out, "added", score.path != NULL);
    put_score(query, &score);
    return true;
}

bool tool_evaluate_runs(struct query *query, struct error *err)
{
    static const struct flag label = { .name = "label" };

    const struct shelf *shelf = &query->service->shelf;
    const char *suite = query_suite(query, err);
    const char *run = suite ? choose_run(query, suite, err) : NULL;
    const char *named = query_text(query, "into");
    const char *into = run && named ? query_keep(query, shelf_resolve(shelf, named, err)) : NULL;
    if (!run || (named && !(into && check_place(shelf, into, err))))
        return false;

    struct given_flag given = { &label, query_text(query, "label") };
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(scoring_free) struct scoring scoring = { 0 };
    if (!evaluation_load(&evaluation, suite, &query->defects, err)
        || !scoring_start(
            &scoring, &evaluation,
            &(struct invocation){ .flags = &given, .flag_count = given.value != NULL }, err))
        return false;
    scoring.into = into;
    scoring.trusted = query->service->trusts;
    return rescore(query, &scoring, run, err);
}
