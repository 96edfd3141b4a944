/* Decides which build or trial comes next, and takes in what each has made. */
#include "replay/eval/lab.h"

#include "common/io.h"
#include "common/json/reader.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/trace/format.h"
#include "replay/output.h"
#include "replay/run/manifest.h"
#include "replay/setup/mutants.h"
#include "replay/tree.h"

#include <stdio.h>

/* An automatic mutant gets this many times what the clean arm took, and a margin. */
#define LEASH_FACTOR 10
#define STEP_MARGIN_MS 1000
#define START_MARGIN_MS 3000
#define BUILD_MARGIN_MS 10000

#define RECOVERY_BYTES ((size_t)900)

/* A job's tag. */
#define SLOTS ((size_t)TRIALS_MAX * 4)
#define SLOT_BUILD (SLOTS - 1)

struct task {
    size_t arm;
    size_t slot; /* A trial's index, or SLOT_BUILD. */
};

static bool awaits_repeat(const struct trial *trial)
{
    return trial->timed_out && !trial->alone;
}

static void clear_progress(struct lab *lab)
{
    if (lab->shows_progress)
        fputs("\r\033[K", stderr);
    lab->shows_progress = false;
}

static void show_progress(struct lab *lab, bool is_repeat)
{
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return;
    size_t started = 0, wanted = 0;
    for (size_t i = 0; i < lab->draft.run.arm_count; i++) {
        started += lab->draft.run.arms[i].trial_count;
        wanted += lab->courses[i].wanted;
    }
    if (started == 0)
        fputs("\rbuilding\033[K", stderr);
    else
        fprintf(stderr, "\rtrial %zu of %zu%s\033[K", started, wanted,
                is_repeat ? ", and a timeout again, alone" : "");
    lab->shows_progress = true;
}

static void show_output(struct lab *lab, const char *heading, struct span output)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    clear_progress(lab);
    buffer_append_string(&out, "bellglass: ");
    text_append_safe(&out, span_of(heading));
    buffer_append_byte(&out, '\n');
    output_append_indented(&out, "  ", output);
    io_write_all(STDERR_FILENO, out.data, out.size);
}

/* What the clean arm has shown of the servers. */
static struct trial sum_up_clean(const struct lab *lab)
{
    const struct arm *clean = &lab->draft.run.arms[0];
    struct trial sum = { .lingered = clean->trial_count > 0 };
    for (const struct trial *each = clean->trials; each < clean->trials + clean->trial_count;
         each++) {
        sum.timed_out |= each->timed_out;
        sum.lingered &= each->lingered;
        if (each->start_ms > sum.start_ms)
            sum.start_ms = each->start_ms;
        if (each->slowest_step_ms > sum.slowest_step_ms)
            sum.slowest_step_ms = each->slowest_step_ms;
    }
    return sum;
}

static struct errand errand_for(struct lab *lab, size_t index, const char *name)
{
    const struct arm *arm = &lab->draft.run.arms[index];
    const struct course *course = &lab->courses[index];
    struct trial clean = sum_up_clean(lab);
    struct errand errand = {
        .setup = lab->setup,
        .flags = &lab->flags,
        .run_folder = lab->draft.run.path,
        .work_folder = lab->draft.work,
        .name = name,
        .patch = course->patch,
        .offline = arm->offline,
        .leash = { POLICY_UNSET, POLICY_UNSET, POLICY_UNSET },
        .mutant = course->mutant,
        .steps = &(course->scouted ? course->scouted : &lab->setup->evaluation)->steps,
        .stops_at_timeout = course->mutant && !clean.timed_out,
        .hurries = course->mutant && clean.lingered,
        .steps_taken = lab->overlaps ? pool_wind_down : NULL,
    };
    if (arm->kind == ARM_AUTOMATIC)
        errand.leash = (struct leash){ clean.start_ms * LEASH_FACTOR + START_MARGIN_MS,
                                       clean.slowest_step_ms * LEASH_FACTOR + STEP_MARGIN_MS,
                                       lab->build_ms * LEASH_FACTOR + BUILD_MARGIN_MS };
    return errand;
}

static char *name_of(const struct lab *lab, struct task task)
{
    const char *name = lab->courses[task.arm].name;
    return task.slot == SLOT_BUILD ? string_format("%s.build", name)
                                   : string_format("%s.%zu", name, task.slot + 1);
}

struct order {
    struct lab *lab;
    struct task task;
};

/* A run must mean the same wherever it is moved. */
static void drop_folder(char *reason, const char *folder)
{
    AUTO_FREE char *prefix = string_format("%s/", folder);
    for (char *at = reason; at && (at = strstr(at, prefix));)
        memmove(at, at + strlen(prefix), strlen(at + strlen(prefix)) + 1);
}

static void work(void *context, struct buffer *result)
{
    const struct order *order = context;
    struct lab *lab = order->lab;
    AUTO_FREE char *name = name_of(lab, order->task);
    struct errand errand = errand_for(lab, order->task.arm, name);
    list_take(&lab->flags, string_format("--label=eval.run=%s", lab->draft.run.id));
    list_take(&lab->flags,
              string_format("--label=eval.arm=%s", lab->courses[order->task.arm].name));
    AUTO(trial_free) struct trial trial = { 0 };
    (order->task.slot == SLOT_BUILD ? errand_build : errand_try)(&errand, &trial);
    drop_folder(trial.reason, lab->draft.run.path);
    drop_folder(trial.reason, lab->setup->root);
    manifest_put_trial(&(struct json_writer){ .out = result }, &trial);
}

static void remove_traces(const struct lab *lab, struct task task)
{
    AUTO_FREE char *name = name_of(lab, task);
    for (size_t i = 0; i < lab->setup->server_count; i++) {
        AUTO_FREE char *file = errand_trace_file(name, i);
        AUTO_FREE char *trace = run_path(&lab->draft.run, file);
        AUTO_FREE char *journal = string_format("%s" TRACE_JOURNAL_SUFFIX, trace);
        unlink(trace);
        unlink(journal);
    }
}

static bool start(struct lab *lab, struct task task, struct error *err)
{
    lab->courses[task.arm].running++;
    return pool_start(&lab->pool, task.arm * SLOTS + task.slot, work, &(struct order){ lab, task },
                      err);
}

/* A mutant's first trial shows whether more are worth their time. No other runs beside it. */
static bool can_go_on(const struct lab *lab, size_t index)
{
    const struct arm *arm = &lab->draft.run.arms[index];
    const struct course *course = &lab->courses[index];
    if (arm->trial_count == course->wanted || (!course->is_prepared && course->running > 0))
        return false;
    if (arm->kind == ARM_SCOUT)
        return lab->courses[0].is_prepared;
    return !course->mutant || arm->trial_count != 1
        || (course->running == 0 && !awaits_repeat(&arm->trials[0]));
}

static bool go_on(struct lab *lab, size_t index, struct error *err)
{
    struct arm *arm = &lab->draft.run.arms[index];
    struct course *course = &lab->courses[index];
    if (!course->is_prepared && arm->kind != ARM_SCOUT) {
        if (lab->setup->build.target)
            return start(lab, (struct task){ index, SLOT_BUILD }, err);
        if (!io_make_folders(course->patch, err)
            || (course->mutant
                && !mutant_write(course->mutant, lab->setup->root, course->patch, err)))
            return false;
    }
    course->is_prepared = true;
    *ARRAY_PUSH(arm->trials, arm->trial_count) = (struct trial){ 0 };
    return start(lab, (struct task){ index, arm->trial_count - 1 }, err);
}

/* A sandbox that is ending mostly waits, for the kernel and the disk. But it still holds memory. */
static bool has_room(const struct lab *lab)
{
    return pool_count_working(&lab->pool) < lab->options.jobs
        && lab->pool.count < 2 * lab->options.jobs;
}

static bool fill_pool(struct lab *lab, struct error *err)
{
    for (size_t i = 0; i < lab->draft.run.arm_count; i++)
        while (has_room(lab) && can_go_on(lab, i))
            if (!go_on(lab, i, err))
                return false;
    return true;
}

static bool find_repeat(const struct run *run, size_t arm, struct task *task)
{
    for (size_t slot = 0; slot < run->arms[arm].trial_count; slot++) {
        *task = (struct task){ arm, slot };
        if (awaits_repeat(&run->arms[arm].trials[slot]))
            return true;
    }
    return false;
}

static struct trial read_result(const struct lab *lab, struct task task, const struct job *job)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *source = json_parse(&reader, buffer_span(&job->result));
    struct trial trial;
    if (manifest_read_trial(&trial, source))
        return trial;
    trial_free(&trial);
    remove_traces(lab, task);
    return (struct trial){ .state = TRIAL_ERROR,
                           .reason = string_copy("the process that ran it has died") };
}

static bool refuse_clean(const struct trial *trial, const struct job *job, struct error *err)
{
    static const char *const what[TRIAL_STATES] = {
        [TRIAL_NOT_BUILT] = "the project does not build",
        [TRIAL_NOT_STARTED] = "a server does not start",
        [TRIAL_ERROR] = "the clean project cannot be tried",
    };
    struct span output = buffer_span(&job->output), first;
    while (output.size > RECOVERY_BYTES && span_has(span_head(output, output.size - 1), '\n'))
        span_split(&output, '\n', &first);
    error_store(err, ERROR_HOST, "%s: %s", what[trial->state], trial->reason);
    if (output.size == 0)
        return error_advise(err, "It printed nothing. `bellglass doctor` checks this host.");
    return error_advise(err, "%.*s%s", (int)size_min(output.size, RECOVERY_BYTES), output.data,
                        output.size < job->output.size ? "For more of this, pass --verbose." : "");
}

static void tell(struct lab *lab, struct task task, const struct trial *trial, struct span output)
{
    const struct arm *arm = &lab->draft.run.arms[task.arm];
    bool has_failed = trial->state != TRIAL_RAN && !awaits_repeat(trial);
    bool matters =
        arm->kind == ARM_DECLARED || (arm->kind != ARM_CLEAN && trial->state == TRIAL_ERROR);
    if (!(has_failed && matters) && !(lab->options.verbose && output.size > 0))
        return;
    AUTO_FREE char *heading = string_format("%s, %s: %s", arm->id,
                                            task.slot == SLOT_BUILD ? "in its build" : "in a trial",
                                            has_failed ? trial->reason : "this was printed");
    show_output(lab, heading, output);
}

static void place(struct lab *lab, struct task task, struct trial trial)
{
    struct arm *arm = &lab->draft.run.arms[task.arm];
    struct course *course = &lab->courses[task.arm];
    if (task.slot == SLOT_BUILD) {
        task.slot = arm->trial_count;
        *ARRAY_PUSH(arm->trials, arm->trial_count) = (struct trial){ 0 };
    }
    trial.alone = arm->trials[task.slot].timed_out;
    trial_free(&arm->trials[task.slot]);
    arm->trials[task.slot] = trial;
    if (course->mutant && arm->trial_count == 1 && !awaits_repeat(&trial)
        && (trial.state != TRIAL_RAN || (trial.timed_out && !sum_up_clean(lab).timed_out)))
        course->wanted = 1;
    if (course->mutant && course->running == 0 && arm->trial_count == course->wanted
        && !find_repeat(&lab->draft.run, task.arm, &task))
        tree_remove(course->patch);
}

static bool take_in(struct lab *lab, const struct job *job, struct error *err)
{
    struct task task = { job->tag / SLOTS, job->tag % SLOTS };
    struct course *course = &lab->courses[task.arm];
    struct trial trial = read_result(lab, task, job);
    course->running--;
    if (task.slot == SLOT_BUILD && trial.state == TRIAL_RAN) {
        tell(lab, task, &trial, buffer_span(&job->output));
        course->is_prepared = true;
        lab->build_ms = task.arm == 0 ? trial.start_ms : lab->build_ms;
        trial_free(&trial);
        return true;
    }
    place(lab, task, trial);
    const struct trial *placed =
        &lab->draft.run.arms[task.arm].trials[task.slot == SLOT_BUILD ? 0 : task.slot];
    tell(lab, task, placed, buffer_span(&job->output));
    return task.arm > 0 || placed->state == TRIAL_RAN || awaits_repeat(placed)
        || refuse_clean(placed, job, err);
}

/* A timeout may have come from the load of other trials, so only one that recurs alone counts. */
static bool start_repeat(struct lab *lab, struct error *err)
{
    struct task task;
    for (size_t i = 0; i < lab->draft.run.arm_count; i++) {
        if (find_repeat(&lab->draft.run, i, &task)) {
            remove_traces(lab, task);
            return start(lab, task, err);
        }
    }
    return true;
}

static bool run_all(struct lab *lab, struct error *err)
{
    for (;;) {
        if (!fill_pool(lab, err))
            return false;
        bool is_repeat = lab->pool.count == 0;
        if (is_repeat && !start_repeat(lab, err))
            return false;
        if (lab->pool.count == 0)
            return true;
        show_progress(lab, is_repeat);
        AUTO(job_free) struct job job = { 0 };
        if (!pool_wait(&lab->pool, &job, err) || (job.pid > 0 && !take_in(lab, &job, err)))
            return false;
    }
}

bool lab_run(struct lab *lab, struct error *err)
{
    setup_tell(lab->setup);
    bool done = run_all(lab, err);
    clear_progress(lab);
    return done;
}
