/* `preflight` qualifies an evaluation with one trial of each arm, and keeps none of them. */
#include "common/memory.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/eval/options.h"
#include "replay/output.h"
#include "replay/score/card.h"
#include "replay/score/print.h"
#include "replay/score/probe.h"

/* What has been shown so far, in both forms. */
struct account {
    struct buffer text;
    struct buffer json;
    struct json_writer writer;
    size_t failures;
};

static void account_free(struct account *shown)
{
    buffer_free(&shown->text);
    buffer_free(&shown->json);
}

/* Takes over `message`. `probe` and `checks` are the evidence, and may be NULL. */
static void show(struct account *shown, const char *id, bool ok, char *message,
                 const struct json *probe, const struct json *checks)
{
    shown->failures += !ok;
    output_append_toned(&shown->text, ok ? TONE_GOOD : TONE_BAD, ok ? "ok    " : "FAIL  ");
    text_append_safe(&shown->text, span_of(message));
    buffer_append_byte(&shown->text, '\n');
    JSON_EACH (check, checks)
        if (!json_text_is(json_member(check, "state"), "pass"))
            score_append_check(&shown->text, &(struct score){ 0 }, check);

    struct json_writer *writer = &shown->writer;
    json_open_object(writer, NULL);
    json_put_string(writer, "check", id);
    json_put_boolean(writer, "ok", ok);
    json_put_string(writer, "message", message);
    if (probe)
        json_put_value(writer, "probe", probe);
    if (checks)
        json_put_value(writer, "oracles", checks);
    json_close_object(writer);
    free(message);
}

static void show_server(struct account *shown, const struct lab *lab, size_t trace)
{
    const struct trial *trial = &lab->draft.run.arms[0].trials[0];
    const char *server = trial->traces[trace].server;
    AUTO(list_free) struct list missing = { 0 };
    for (size_t i = 0; i < trial->step_count; i++)
        if (trial->steps[i].trace == trace && trial->steps[i].unlisted)
            list_unite(&missing, lab->setup->evaluation.steps.items[i].tool);
    if (missing.count == 0)
        show(shown, "tools", true, string_format("%s starts and offers the planned tools", server),
             NULL, NULL);
    for (size_t i = 0; i < missing.count; i++)
        show(shown, "tools", false,
             string_format("%s starts, but does not offer %s", server, missing.items[i]), NULL,
             NULL);
}

static size_t count_checks(const struct json *checks, const char *state)
{
    size_t count = 0;
    JSON_EACH (check, checks)
        count += json_text_is(json_member(check, "state"), state);
    return count;
}

/* The clean arm's probe covers both of its trials, and the sheets of those come first. */
static void show_control(struct account *shown, const struct json *card, size_t trial)
{
    const struct json *probe = json_first(json_member(card, "probes"));
    const struct json *sheets = json_member(card, "sheets");
    const struct json *checks = json_member(json_element(sheets, trial), "checks");
    const struct json *other = json_member(json_element(sheets, 1 - trial), "checks");
    enum probe_state state = probe_state_named(json_member(probe, "state"));
    size_t failed = count_checks(checks, "fail");
    bool ok = state == PROBE_PASSED_CLEAN
        || (state == PROBE_FLAKY && failed == 0 && count_checks(other, "fail") > 0);
    AUTO_FREE char *reason = ok ? NULL : json_copy_text(json_member(probe, "reason"));
    bool is_repeated = trial > 0 && state != PROBE_FLAKY;
    show(shown, trial > 0 ? "clean-control-again" : "clean-control", ok,
         string_format("the clean control %s%s%s%s", ok ? "passes" : "fails",
                       trial > 0 ? " afterwards" : "", reason ? ": " : "", reason ? reason : ""),
         NULL, is_repeated ? NULL : checks);
}

static char *describe_mutant(const struct json *probe, enum probe_state state)
{
    AUTO_FREE char *id = json_copy_text(json_member(probe, "id"));
    AUTO_FREE char *reason = json_copy_text(json_member(probe, "reason"));
    AUTO_FREE char *step = json_copy_text(json_member(json_member(probe, "change"), "step"));
    if (state == PROBE_NOT_TRIGGERED)
        return string_format("%s changes no answer. Add a step that reaches it, or remove it", id);
    if (state != PROBE_CAUGHT && state != PROBE_MISSED)
        return string_format("%s cannot be judged: %s", id, reason ? reason : "no trial ran");
    if (reason)
        return string_format("%s has an effect: %s", id, reason);
    if (!step)
        return string_format("%s has an effect that an oracle notices", id);
    return string_format("%s changes the answer at the step %s%s", id, step,
                         state == PROBE_MISSED ? ", but no oracle notices" : "");
}

static void show_mutants(struct account *shown, const struct json *card)
{
    JSON_EACH (probe, json_member(card, "probes")) {
        enum probe_state state = probe_state_named(json_member(probe, "state"));
        if (json_text_is(json_member(probe, "kind"), arm_kind_name(ARM_DECLARED)))
            show(shown, "mutant", state == PROBE_CAUGHT || state == PROBE_MISSED,
                 describe_mutant(probe, state), probe, NULL);
    }
}

static bool try_arms(struct lab *lab, struct error *err)
{
    if (!lab_run(lab, err))
        return false;
    lab_add_mutants(lab, &lab->setup->declared, ARM_DECLARED);
    if (!lab_run(lab, err))
        return false;
    lab_add_clean_trials(lab, 1);
    return lab_run(lab, err);
}

static bool qualify(struct account *shown, struct lab *lab, const struct scoring *scoring,
                    struct error *err)
{
    /* A project that has changed is something to show here, so lab_seal would not do. */
    if (!try_arms(lab, err) || !draft_seal(&lab->draft, NULL, err))
        return false;
    AUTO(card_free) struct card card;
    card_identify(&card, lab->draft.run.path);
    if (!card.problem)
        card_make(&card, scoring);
    cards_finish(&card, 1, scoring);
    if (card.problem)
        return error_set(err, ERROR_INVALID, "%s", card.problem);

    show(shown, "authoring", true, string_copy("the evaluation has no authoring defects"), NULL,
         NULL);
    if (lab->setup->build.target)
        show(shown, "build", true, string_copy("the project builds"), NULL, NULL);
    for (size_t i = 0; i < lab->draft.run.arms[0].trials[0].trace_count; i++)
        show_server(shown, lab, i);
    show_control(shown, card.document.root, 0);
    show_mutants(shown, card.document.root);
    struct error change;
    bool same = project_check_unchanged(&lab->project, lab->setup, &change);
    show(shown, "project-unchanged", same,
         string_copy(same ? "the project's digest is unchanged" : change.message), NULL, NULL);
    show_control(shown, card.document.root, 1);
    return pool_check(&lab->pool, err);
}

static void print(struct account *shown, bool as_json)
{
    if (as_json) {
        json_close_array(&shown->writer);
        json_put_boolean(&shown->writer, "ok", shown->failures == 0);
        json_close_object(&shown->writer);
        output_json(&shown->writer);
        return;
    }
    buffer_append_string(&shown->text,
                         shown->failures == 0
                             ? "Preflight passed: it is ready for `bellglass eval`.\n"
                             : "Preflight failed.\n");
    output_text(&shown->text);
}

static bool run_preflight(struct invocation *invocation, struct error *err)
{
    AUTO(setup_free) struct setup setup = { 0 };
    AUTO(scoring_free) struct scoring scoring = { 0 };
    struct lab_options options;
    if (!options_load_setup(&setup, invocation, err)
        || !options_read(&options, &setup, invocation, err)
        || !scoring_start(&scoring, &setup.evaluation, invocation, err))
        return false;
    options.trials = 1;

    AUTO(account_free) struct account shown = { .writer.out = &shown.json };
    json_open_object(&shown.writer, NULL);
    json_open_array(&shown.writer, "checks");
    struct lab lab;
    bool done = lab_open(&lab, &setup, options, err) && qualify(&shown, &lab, &scoring, err);
    lab_close(&lab);
    if (done)
        print(&shown, scoring.as_json);
    invocation->status = shown.failures > 0 ? EXIT_PREFLIGHT : EXIT_DONE;
    return done;
}

static const struct flag flags[] = {
    FLAG_JOBS, FLAG_TRUST, FLAG_LIVE, FLAG_VERBOSE, { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command preflight_command = {
    .name = "preflight",
    .usage = "[OPTIONS] [DIR]",
    .description =
        "Check DIR/evaluation.json, then show that its servers start and offer the planned tools,\n"
        "that the clean control passes before and after, that each declared mutant changes an\n"
        "answer, and that the project is left as it was. It keeps no run.\n"
        "Exits 0 if so, 11 if not, 10 for a bad evaluation, and 12 if it does not build or start.",
    .example = "bellglass preflight evals/grader",
    .flags = flags,
    .max_operands = 1,
    .run = run_preflight,
};
