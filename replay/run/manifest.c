#include "replay/run/manifest.h"

#include "common/json/number.h"
#include "common/json/reader.h"
#include "common/memory.h"

static const char *const arm_kinds[ARM_KINDS] = { "clean", "declared", "automatic", "scout" };
static const char *const trial_states[TRIAL_STATES] = { "ran", "not-built", "not-started",
                                                        "error" };
static const char *const step_fates[STEP_FATES] = { "sent", "unbound", "server-gone",
                                                    "after-timeout" };

const char *arm_kind_name(enum arm_kind kind)
{
    return arm_kinds[kind];
}

static void put_if_true(struct json_writer *writer, const char *key, bool value)
{
    if (value)
        json_put_boolean(writer, key, true);
}

static void put_step(struct json_writer *writer, const struct trial_step *step)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "stepId", step->id);
    json_put_string(writer, "fate", step_fates[step->fate]);
    json_put_integer(writer, "trace", (int64_t)step->trace);
    if (step->fate == STEP_SENT)
        json_put_integer(writer, "seq", step->seq);
    if (step->reason)
        json_put_string(writer, "reason", step->reason);
    put_if_true(writer, "unlisted", step->unlisted);
    json_close_object(writer);
}

void manifest_put_trial(struct json_writer *writer, const struct trial *trial)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "state", trial_states[trial->state]);
    if (trial->reason)
        json_put_string(writer, "reason", trial->reason);
    put_if_true(writer, "timedOut", trial->timed_out);
    put_if_true(writer, "alone", trial->alone);
    put_if_true(writer, "lingered", trial->lingered);
    json_put_integer(writer, "startMs", trial->start_ms);
    json_put_integer(writer, "slowestStepMs", trial->slowest_step_ms);
    json_open_array(writer, "traces");
    for (size_t i = 0; i < trial->trace_count; i++) {
        json_open_object(writer, NULL);
        json_put_string(writer, "file", trial->traces[i].file);
        json_put_string(writer, "server", trial->traces[i].server);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_open_array(writer, "steps");
    for (size_t i = 0; trial->state == TRIAL_RAN && i < trial->step_count; i++)
        put_step(writer, &trial->steps[i]);
    json_close_array(writer);
    json_close_object(writer);
}

static void put_arm(struct json_writer *writer, const char *key, const struct arm *arm)
{
    json_open_object(writer, key);
    json_put_string(writer, "id", arm->id);
    json_put_string(writer, "kind", arm_kinds[arm->kind]);
    if (arm->file) {
        json_put_string(writer, "file", arm->file);
        json_put_integer(writer, "line", arm->line);
        json_put_string(writer, "diff", arm->diff);
    }
    if (arm->plan)
        json_put_source(writer, "plan", span_of(arm->plan));
    put_if_true(writer, "offline", arm->offline);
    if (arm->control > 0)
        json_put_integer(writer, "control", (int64_t)arm->control);
    json_open_array(writer, "trials");
    for (size_t i = 0; i < arm->trial_count; i++)
        manifest_put_trial(writer, &arm->trials[i]);
    json_close_array(writer);
    json_close_object(writer);
}

static void put_controls(struct json_writer *writer, const struct run *run)
{
    json_open_array(writer, "controls");
    for (size_t i = 0; i < run->control_count; i++) {
        json_open_object(writer, NULL);
        json_put_string(writer, "time", run->controls[i].time);
        put_arm(writer, "arm", &run->controls[i].arm);
        json_close_object(writer);
    }
    json_close_array(writer);
}

void manifest_write(const struct run *run, struct buffer *out)
{
    struct json_writer writer = { .out = out };
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", RUN_FORMAT);
    json_put_string(&writer, "id", run->id);
    json_put_string(&writer, "time", run->time);
    json_put_string(&writer, "version", run->version);
    json_put_pairs(&writer, "labels", &run->labels);
    json_put_string(&writer, "project", digest_format(&run->project).named);
    json_open_object(&writer, "files");
    for (size_t i = 0; i < run->file_count; i++)
        json_put_string(&writer, run->files[i].name, digest_format(&run->files[i].digest).named);
    json_close_object(&writer);
    json_open_array(&writer, "arms");
    for (size_t i = 0; i < run->arm_count; i++)
        put_arm(&writer, NULL, &run->arms[i]);
    json_close_array(&writer);
    if (run->control_count > 0)
        put_controls(&writer, run);
    if (run->shard.count > 0) {
        json_open_object(&writer, "shard");
        shard_put_members(&writer, &run->shard);
        json_close_object(&writer);
    }
    json_close_object(&writer);
    json_end_line(&writer);
}

static bool read_text(const struct json *object, const char *key, char **text)
{
    *text = json_copy_text(json_member(object, key));
    return *text;
}

static bool read_count(const struct json *object, const char *key, int64_t *count)
{
    return json_to_integer(json_member(object, key), count) && *count >= 0;
}

static bool read_digest(const struct json *value, struct digest *digest)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return digest_parse(json_text(value, &scratch), digest);
}

/* `count` where the value is none of the names. */
static size_t read_choice(const struct json *value, const char *const *names, size_t count)
{
    size_t index = 0;
    while (index < count && !json_text_is(value, names[index]))
        index++;
    return index;
}

static bool read_step(struct trial *trial, const struct json *source)
{
    struct trial_step *step = ARRAY_PUSH(trial->steps, trial->step_count);
    *step = (struct trial_step){
        .fate = (enum step_fate)read_choice(json_member(source, "fate"), step_fates, STEP_FATES),
        .seq = -1,
        .reason = json_copy_text(json_member(source, "reason")),
        .unlisted = json_is_true(json_member(source, "unlisted")),
    };
    int64_t trace;
    if (!read_count(source, "trace", &trace) || (size_t)trace >= trial->trace_count)
        return false;
    step->trace = (size_t)trace;
    return read_text(source, "stepId", &step->id) && step->fate != STEP_FATES
        && (step->fate != STEP_SENT || read_count(source, "seq", &step->seq));
}

bool manifest_read_trial(struct trial *trial, const struct json *source)
{
    const struct json *traces = json_member(source, "traces");
    const struct json *steps = json_member(source, "steps");
    size_t state = read_choice(json_member(source, "state"), trial_states, TRIAL_STATES);
    *trial = (struct trial){
        .state = (enum trial_state)state,
        .timed_out = json_is_true(json_member(source, "timedOut")),
        .alone = json_is_true(json_member(source, "alone")),
        .lingered = json_is_true(json_member(source, "lingered")),
    };
    if (state == TRIAL_STATES || !json_is(traces, JSON_ARRAY) || !json_is(steps, JSON_ARRAY)
        || (state != TRIAL_RAN && !read_text(source, "reason", &trial->reason))
        || !read_count(source, "startMs", &trial->start_ms)
        || !read_count(source, "slowestStepMs", &trial->slowest_step_ms))
        return false;
    JSON_EACH (item, traces) {
        struct trial_trace *trace = ARRAY_PUSH(trial->traces, trial->trace_count);
        *trace = (struct trial_trace){ 0 };
        if (!read_text(item, "file", &trace->file) || !read_text(item, "server", &trace->server))
            return false;
    }
    JSON_EACH (item, steps)
        if (!read_step(trial, item))
            return false;
    return state == TRIAL_RAN || trial->step_count == 0;
}

static bool read_arm(struct arm *arm, const struct json *source, bool is_clean)
{
    const struct json *trials = json_member(source, "trials");
    const struct json *plan = json_member(source, "plan");
    int64_t control = 0;
    *arm = (struct arm){
        .kind = (enum arm_kind)read_choice(json_member(source, "kind"), arm_kinds, ARM_KINDS),
        .offline = json_is_true(json_member(source, "offline")),
    };
    if (arm->kind == ARM_KINDS || (arm->kind == ARM_CLEAN) != is_clean
        || (json_member(source, "control") && !read_count(source, "control", &control))
        || !read_text(source, "id", &arm->id) || !json_is(trials, JSON_ARRAY))
        return false;
    arm->control = (size_t)control;
    if ((arm->kind == ARM_DECLARED || arm->kind == ARM_AUTOMATIC)
        && !(read_text(source, "file", &arm->file) && read_count(source, "line", &arm->line)
             && read_text(source, "diff", &arm->diff)))
        return false;
    if (arm->kind == ARM_SCOUT && !json_is(plan, JSON_ARRAY))
        return false;
    if (arm->kind == ARM_SCOUT)
        arm->plan = span_copy(json_source(plan));
    JSON_EACH (item, trials) {
        struct trial *trial = ARRAY_PUSH(arm->trials, arm->trial_count);
        if (!manifest_read_trial(trial, item)
            || (trial->state == TRIAL_RAN && trial->trace_count == 0))
            return false;
    }
    return arm->trial_count > 0;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct run_file *)a)->name, ((const struct run_file *)b)->name);
}

static bool read_files(struct run *run, const struct json *files)
{
    JSON_EACH (name, json_is(files, JSON_OBJECT) ? files : NULL) {
        struct run_file *file = ARRAY_PUSH(run->files, run->file_count);
        file->name = json_copy_text(name);
        if (!read_digest(json_value_of(name), &file->digest))
            return false;
    }
    if (run->file_count > 0)
        qsort(run->files, run->file_count, sizeof(*run->files), compare_files);
    return manifest_file(run, RUN_EVALUATION);
}

static bool read_labels(struct run *run, const struct json *labels)
{
    JSON_EACH (key, json_is(labels, JSON_OBJECT) ? labels : NULL) {
        AUTO_FREE char *name = json_copy_text(key);
        AUTO_FREE char *value = json_copy_text(json_value_of(key));
        if (!value)
            return false;
        list_take(&run->labels, string_format("%s=%s", name, value));
    }
    return true;
}

static bool read_arms(struct run *run, const struct json *arms, const struct json *controls)
{
    JSON_EACH (item, json_is(controls, JSON_ARRAY) ? controls : NULL) {
        struct run_control *control = ARRAY_PUSH(run->controls, run->control_count);
        *control = (struct run_control){ 0 };
        if (run->control_count == SHARDS_MAX || !read_text(item, "time", &control->time)
            || !read_arm(&control->arm, json_member(item, "arm"), true))
            return false;
    }
    JSON_EACH (item, json_is(arms, JSON_ARRAY) ? arms : NULL) {
        struct arm *arm = ARRAY_PUSH(run->arms, run->arm_count);
        if (!read_arm(arm, item, run->arm_count == 1) || arm->control > run->control_count)
            return false;
    }
    return true;
}

static bool read_run(struct run *run, const struct json *root)
{
    const struct json *shard = json_member(root, "shard");
    return read_arms(run, json_member(root, "arms"), json_member(root, "controls"))
        && (!shard || shard_read(&run->shard, shard)) && read_text(root, "id", &run->id)
        && read_text(root, "time", &run->time) && read_text(root, "version", &run->version)
        && read_labels(run, json_member(root, "labels"))
        && read_digest(json_member(root, "project"), &run->project)
        && read_files(run, json_member(root, "files")) && manifest_link_traces(run)
        && (run->arm_count > 0 || manifest_file(run, RUN_LIFT));
}

bool manifest_read(struct run *run, struct span text, struct error *err)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *root = json_parse(&reader, text);
    int64_t format = 0;
    if (read_count(root, "format", &format) && format > RUN_FORMAT) {
        error_store(err, ERROR_INVALID, "the run has a format that this version cannot read");
        return error_advise(err, "Use a newer bellglass.");
    }
    if (format == RUN_FORMAT && read_run(run, root))
        return true;
    error_store(err, ERROR_INVALID, "the run's " RUN_MANIFEST " is none that bellglass writes");
    return error_advise(err, "Make a new run with `bellglass eval`.");
}

const struct run_file *manifest_file(const struct run *run, const char *name)
{
    AUTO_FREE char *key = string_copy(name);
    return run->file_count == 0 ? NULL
                                : bsearch(&(struct run_file){ .name = key }, run->files,
                                          run->file_count, sizeof(*run->files), compare_files);
}

static bool link_trial(const struct run *run, struct trial *trial, bool *taken)
{
    for (size_t i = 0; i < trial->trace_count; i++) {
        const struct run_file *file = manifest_file(run, trial->traces[i].file);
        if (!file || taken[file - run->files]
            || !span_starts_with(span_of(file->name), RUN_TRACES "/"))
            return false;
        taken[file - run->files] = true;
        trial->traces[i].digest = file->digest;
    }
    return true;
}

static bool link_arm(const struct run *run, struct arm *arm, bool *taken)
{
    for (size_t i = 0; i < arm->trial_count; i++)
        if (!link_trial(run, &arm->trials[i], taken))
            return false;
    return true;
}

bool manifest_link_traces(struct run *run)
{
    AUTO_FREE bool *taken = memory_new(run->file_count + 1, sizeof(*taken));
    for (size_t i = 0; i < run->arm_count; i++)
        if (!link_arm(run, &run->arms[i], taken))
            return false;
    for (size_t i = 0; i < run->control_count; i++)
        if (!link_arm(run, &run->controls[i].arm, taken))
            return false;
    return true;
}
