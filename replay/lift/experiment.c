#include "replay/lift/experiment.h"

#include "common/io.h"
#include "common/json/document.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/judge/stamp.h"
#include "replay/lift/contrast.h"
#include "replay/lift/cover.h"
#include "replay/lift/opening.h"
#include "replay/output.h"

#include <ctype.h>

#define NAME_BYTES 40
#define BOUTS_MAX ((size_t)100000)

static bool is_chosen(const struct experiment *experiment, const struct assignment *task)
{
    return !experiment->options.only || experiment->options.only == task;
}

static void add_bout(struct experiment *experiment, struct assignment *task,
                     const struct side *side, size_t run)
{
    char *name = string_format("%03zu-%.*s-%.*s-%zu", experiment->bout_count + 1, NAME_BYTES,
                               task->id, NAME_BYTES, side->id, run + 1);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '-';
    *ARRAY_PUSH(experiment->bouts, experiment->bout_count) =
        (struct bout){ .task = task, .side = side, .run = run, .name = name };
}

/* Each round has every arm, and another goes first, so that a model's drift favours none. */
static bool plan_bouts(struct experiment *experiment, struct error *err)
{
    const struct study *study = experiment->setup->study;
    for (struct assignment *task = study->tasks; task < study->tasks + study->task_count; task++) {
        size_t count = is_chosen(experiment, task) ? task->runs * study->side_count : 0;
        if (experiment->bout_count + count > BOUTS_MAX) {
            error_store(err, ERROR_USAGE, "the tasks come to more than %zu attempts", BOUTS_MAX);
            return error_advise(err, "Name one with --task, or lower --runs.");
        }
        for (size_t i = 0; i < count; i++) {
            size_t run = i / study->side_count;
            add_bout(experiment, task, &study->sides[(i + run) % study->side_count], run);
        }
    }
    return true;
}

/* This also has the judge find its files, before any job changes its folder. */
static void brief_judge(struct setup *setup)
{
    struct judge *judge = setup->evaluation.judge;
    judge->leave = setup->trusted ? JUDGE_TRUSTED : JUDGE_UNTRUSTED;
    AUTO(document_free) struct document status = { 0 };
    struct json_writer writer = document_begin(&status);
    stamp_put_status(&writer, NULL, judge);
    if (!setup->trusted)
        list_unite(&setup->notices, "the judge is not asked. To allow it, pass --trust.");
    if (!json_text_is(json_member(document_parse(&status), "state"), "calibrated"))
        list_unite(&setup->notices, "the judge has no passing stamp. See `bellglass calibrate`.");
}

static void warn_of_task(struct setup *setup, struct assignment *task)
{
    size_t fewest = contrast_fewest_runs(setup->study->side_count - 1);
    if (task->runs < fewest)
        list_take(&setup->notices,
                  string_format("%s: %zu run%s can never show an effect. That takes at least %zu.",
                                task->id, task->runs, text_plural(task->runs), fewest));
    for (size_t i = 0; i < task->criterion_count; i++) {
        struct criterion *criterion = &task->criteria[i];
        if (criterion->is_judged)
            brief_judge(setup);
        if (!criterion->arm && criterion_needs_server(criterion))
            list_take(&setup->notices,
                      string_format("%s: the baseline can never pass \"%.200s\", so the lift will "
                                    "flatter the server. Give that check \"arm\": \"variant\".",
                                    task->id, criterion->label));
    }
}

static void tell(struct experiment *experiment)
{
    list_unite_all(&experiment->notices, &experiment->setup->notices);
    setup_tell(experiment->setup);
}

static bool warn(struct experiment *experiment, struct error *err)
{
    struct setup *setup = experiment->setup;
    const struct study *study = setup->study;
    if (study->harness.lacks_policy && study->harness.preset) {
        error_store(err, ERROR_USAGE, "%s needs its model's host and key, which need --trust",
                    study->harness.preset->name);
        return error_advise(err, "Read the evaluation's \"harness\", and then pass --trust.");
    }
    if (study->harness.lacks_policy)
        list_add(&setup->notices, "left out the harness's policy. To allow it, pass --trust.");
    for (size_t i = 0; i < study->task_count; i++)
        if (is_chosen(experiment, &study->tasks[i]))
            warn_of_task(setup, &study->tasks[i]);
    tell(experiment);
    return true;
}

static bool open_draft(struct experiment *experiment, struct error *err)
{
    struct setup *setup = experiment->setup;
    struct draft *draft = &experiment->draft;
    if (!project_read(&experiment->project, setup, err) || !pool_open(&experiment->pool, err)
        || !draft_open_in(draft, setup->folder, LIFTS_FOLDER, setup->trusted, err)
        || !draft_add_file(draft, RUN_EVALUATION, buffer_span(&setup->text), err))
        return false;
    draft->run.project = experiment->project.digest;
    experiment->built = path_join(draft->work, "built");

    AUTO(list_free) struct list hidden = { 0 };
    project_list_own(setup, &hidden);
    list_unite_all(&hidden, &experiment->project.other_runs);
    const struct secret_key *key = experiment->options.key;
    if (key && key->path)
        list_add(&hidden, key->path);
    for (size_t i = 0; i < hidden.count; i++)
        list_take(&experiment->flags, string_format("--hide=%s", hidden.items[i]));
    list_add(&experiment->flags, "--quiet");
    return true;
}

static struct errand errand_for(struct experiment *experiment, const char *name)
{
    return (struct errand){
        .setup = experiment->setup,
        .flags = &experiment->flags,
        .run_folder = experiment->draft.run.path,
        .work_folder = experiment->draft.work,
        .name = name,
        .patch = experiment->built,
        .leash = { POLICY_UNSET, POLICY_UNSET, POLICY_UNSET },
    };
}

static void work(void *context, struct buffer *result)
{
    struct attempt attempt = { 0 };
    attempt_perform(context, &attempt);
    buffer_append(result, (struct span){ (const char *)&attempt, sizeof(attempt) });
}

static bool start(struct experiment *experiment, size_t index, struct error *err)
{
    const struct bout *bout = &experiment->bouts[index];
    struct attempt_order order = { errand_for(experiment, bout->name), &experiment->covered,
                                   bout->task, bout->side };
    return pool_start(&experiment->pool, index, work, &order, err);
}

/* Attempts take minutes and cost money, so each gets a line, and the first sign of trouble more. */
static void report(const struct experiment *experiment, const struct job *job, size_t done,
                   bool shows_output)
{
    const struct bout *bout = &experiment->bouts[job->tag];
    const struct attempt *attempt = &bout->attempt;
    AUTO(buffer_free) struct buffer line = { 0 };
    buffer_format(&line, "[%zu/%zu] %s, %s, run %zu: %s", done, experiment->bout_count,
                  bout->task->id, bout->side->id, bout->run + 1,
                  attempt_state_name(attempt->state));
    if (attempt->reason[0])
        buffer_format(&line, " (%s)", attempt->reason);
    else if (attempt->status != 0 && attempt->state != ATTEMPT_TIMED_OUT)
        buffer_format(&line, " (the harness exited with status %d)", attempt->status);
    AUTO(buffer_free) struct buffer out = { 0 };
    text_append_safe(&out, buffer_span(&line));
    buffer_append_byte(&out, '\n');
    if (shows_output)
        output_append_indented(&out, "  ", buffer_span(&job->output));
    io_write_all(STDERR_FILENO, out.data, out.size);
}

static bool run_bouts(struct experiment *experiment, struct error *err)
{
    bool any_counted = false, any_trouble = false;
    for (size_t started = 0, done = 0; done < experiment->bout_count;) {
        while (started < experiment->bout_count
               && experiment->pool.count < experiment->options.jobs)
            if (!start(experiment, started++, err))
                return false;
        AUTO(job_free) struct job job = { 0 };
        if (!pool_wait(&experiment->pool, &job, err))
            return false;
        struct attempt *attempt = &experiment->bouts[job.tag].attempt;
        if (job.result.size == sizeof(*attempt))
            memcpy(attempt, job.result.data, sizeof(*attempt));
        else
            *attempt = (struct attempt){ .reason = "its process ended without a result" };
        bool is_trouble = !attempt_is_counted(attempt) || attempt->status != 0;
        report(experiment, &job, ++done,
               experiment->options.verbose || (is_trouble && !any_trouble));
        any_counted |= attempt_is_counted(attempt);
        any_trouble |= is_trouble;
    }
    if (any_counted)
        return true;
    error_store(err, ERROR_HOST, "no attempt could be counted: %s",
                experiment->bouts[0].attempt.reason);
    return error_advise(err, "See what it printed, above. Try its command with `bellglass exec`.");
}

/* Such an arm was a second baseline, whatever it was meant to be. */
static void warn_of_idle_arms(struct experiment *experiment)
{
    struct setup *setup = experiment->setup;
    const struct side *sides = setup->study->sides;
    for (const struct side *side = sides + 1; side < sides + setup->study->side_count; side++) {
        size_t starts = 0;
        for (size_t i = 0; i < experiment->bout_count; i++)
            starts += experiment->bouts[i].side == side ? experiment->bouts[i].attempt.starts : 0;
        if (starts == 0)
            list_take(&setup->notices,
                      string_format("%s: the harness never started a server. Does it read its "
                                    "{mcpConfig}?",
                                    side->id));
    }
}

bool experiment_run(struct experiment *experiment, struct error *err)
{
    struct setup *setup = experiment->setup;
    if (!plan_bouts(experiment, err) || !warn(experiment, err) || !open_draft(experiment, err))
        return false;
    AUTO(list_free) struct list traces = { 0 };
    struct errand opening = errand_for(experiment, "opening");
    if (!opening_perform(&opening, &experiment->pool, &traces, err))
        return false;
    cover_list(setup, &experiment->project, &traces, &experiment->covered);
    tell(experiment);
    if (!run_bouts(experiment, err))
        return false;
    warn_of_idle_arms(experiment);

    /* The attempts have been paid for, so they are kept. */
    struct error change;
    if (!project_check_unchanged(&experiment->project, setup, &change))
        list_take(&setup->notices,
                  string_format("%s, so the attempts did not all start alike.", change.message));
    tell(experiment);
    return true;
}

bool experiment_publish(struct experiment *experiment, struct span result, struct error *err)
{
    struct draft *draft = &experiment->draft;
    return draft_add_file(draft, RUN_LIFT, result, err)
        && draft_seal(draft, experiment->options.key, err) && pool_check(&experiment->pool, err)
        && draft_publish(draft, err);
}

void experiment_close(struct experiment *experiment)
{
    static const char stopped[] = "bellglass: stopped, and no attempt was kept\n";

    pool_stop(&experiment->pool);
    for (size_t i = 0; i < experiment->bout_count; i++)
        free(experiment->bouts[i].name);
    free(experiment->bouts);
    free(experiment->built);
    draft_close(&experiment->draft);
    project_free(&experiment->project);
    list_free(&experiment->flags);
    list_free(&experiment->covered);
    list_free(&experiment->notices);
    if (experiment->pool.stopped_by)
        io_write_all(STDERR_FILENO, stopped, sizeof(stopped) - 1);
    pool_close(&experiment->pool);
}
