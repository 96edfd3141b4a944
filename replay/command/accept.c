/* `accept` keeps a score as its evaluation's baseline. */
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/output.h"
#include "replay/score/obtain.h"
#include "replay/track/baseline.h"

static char *choose_folder(const struct score *score, const struct invocation *invocation,
                           struct error *err)
{
    const char *into = invocation_value(invocation, "into");
    const char *named = invocation_value(invocation, "evaluation");
    if (into)
        return string_copy(into);
    AUTO_FREE char *home = !named ? baseline_home(score)
        : path_is_folder(named)   ? string_copy(named)
                                  : path_parent(named);
    if (home)
        return path_join(home, BASELINE_FOLDER);
    error_store(err, ERROR_USAGE, "this is no score of a run that lies beside its evaluation");
    error_store_recovery(err, "Say where the baseline goes, with --evaluation DIR or --into DIR.");
    return NULL;
}

/* A baseline that lacks the judge's opinions would hold no later run to them. */
static bool require_judged(const struct score *score, struct error *err)
{
    for (size_t i = 0; i < score->card_count; i++)
        if (card_is_provisional(&score->cards[i])) {
            error_store(err, ERROR_INVALID, "the judge has not given all its opinions of this");
            return error_advise(err,
                                "Ask it with `bellglass score --trust`, and accept that score.");
        }
    return true;
}

static void print_result(const struct score *score, const char *folder, bool as_json)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    if (as_json) {
        json_open_object(&writer, NULL);
        json_put_string(&writer, "baseline", folder);
        json_put_string(&writer, "verdict", verdict_name(score->verdict));
        json_put_value(&writer, "rulesetHash", json_member(score->head.root, "rulesetHash"));
        json_close_object(&writer);
        output_json(&writer);
        return;
    }
    buffer_format(&out, "Kept this %s as the baseline, in ", verdict_name(score->verdict));
    text_append_safe(&out, span_of(folder));
    buffer_append_string(&out, ".\nIt holds the server's answers: read it, and then commit it.\n");
    output_text(&out);
}

static bool run_accept(struct invocation *invocation, struct error *err)
{
    const char *name = invocation->operands.items[0];
    AUTO(score_free) struct score score = { 0 };
    if (!score_obtain(&score, name, invocation, err) || !score_require_valid(&score, name, err)
        || !require_judged(&score, err))
        return false;
    AUTO_FREE char *folder = choose_folder(&score, invocation, err);
    AUTO(document_free) struct document standing = { 0 };
    standing_make(&standing, &score, true);
    if (!folder || !baseline_save(&standing, folder, err))
        return false;
    print_result(&score, folder, invocation_has(invocation, "json"));
    return true;
}

static const struct flag flags[] = {
    { "evaluation", "DIR", "Keep it in DIR/baseline, and score a run or trace by DIR", 0 },
    { "into", "DIR", "Keep it in DIR", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command accept_command = {
    .name = "accept",
    .usage = "[OPTIONS] SCORE|RUN",
    .description =
        "Keep a score as its evaluation's baseline. Later runs are compared with it, and "
        "a regression\nexits 1.",
    .example = "bellglass accept latest --evaluation evals/grader",
    .flags = flags,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_accept,
};
