#include "replay/eval/lab.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/workers.h"
#include "replay/judge/stamp.h"
#include "replay/setup/registry.h"

#include <ctype.h>

#define NAME_BYTES ((size_t)40)

static bool has_hosts(struct setup *setup)
{
    const struct policy *policy;
    for (size_t i = 0; (policy = registry_policy(setup, i)); i++)
        if (policy->hosts.count > 0)
            return true;
    return false;
}

static struct course *add_arm(struct lab *lab, const char *id, enum arm_kind kind, size_t trials)
{
    struct run *run = &lab->draft.run;
    size_t index = run->arm_count;
    *ARRAY_PUSH(run->arms, run->arm_count) = (struct arm){
        .id = string_copy(id),
        .kind = kind,
        .offline = kind != ARM_CLEAN && !lab->options.live && has_hosts(lab->setup),
    };

    /* The traces of all the shards come to lie in one folder. */
    AUTO_FREE char *prefix =
        run->shard.count > 0 ? string_format("s%zu-", run->shard.index) : string_copy("");
    char *name = string_format("%s%03zu-%.*s", prefix, index, (int)NAME_BYTES, id);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '-';
    struct course *course = ARRAY_PUSH(lab->courses, index);
    *course = (struct course){ .name = name,
                               .patch = path_join(lab->draft.work, name),
                               .wanted = trials };
    return course;
}

static void gather_flags(struct lab *lab)
{
    AUTO(list_free) struct list hidden = { 0 };
    project_list_own(lab->setup, &hidden);
    for (size_t i = 0; i < lab->project.other_runs.count; i++)
        list_add(&hidden, lab->project.other_runs.items[i]);
    if (lab->options.key && lab->options.key->path)
        list_add(&hidden, lab->options.key->path);
    for (size_t i = 0; i < hidden.count; i++)
        list_take(&lab->flags, string_format("--hide=%s", hidden.items[i]));

    const struct list *labels = lab->options.labels;
    for (size_t i = 0; labels && i < labels->count; i++) {
        list_add(&lab->draft.run.labels, labels->items[i]);
        list_take(&lab->flags, string_format("--label=%s", labels->items[i]));
    }
    list_add(&lab->flags, "--quiet");
}

/* With the project and the evaluation, the last two settings decide which mutants are drawn. */
static void describe_job(struct lab *lab)
{
    const struct setup *setup = lab->setup;
    struct shard *shard = &lab->draft.run.shard;
    struct digest evaluation = digest_of(buffer_span(&setup->text));
    AUTO_FREE char *options = string_format("%zu %d %d %d %lld %lld", lab->options.trials,
                                            lab->options.scouts, setup->trusted, lab->options.live,
                                            (long long)setup->seed, (long long)setup->max_mutants);
    shard_start(shard, lab->options.shard, lab->options.labels);
    shard_note(shard, "evaluation", digest_chain(&evaluation, buffer_span(&setup->requirements)));
    shard_note(shard, "project", lab->project.digest);
    shard_note(shard, "options", digest_of(span_of(options)));
}

bool lab_open(struct lab *lab, struct setup *setup, struct lab_options options, struct error *err)
{
    *lab = (struct lab){ .setup = setup, .options = options, .overlaps = options.jobs == 0 };
    if (options.jobs == 0)
        lab->options.jobs = workers_count();
    struct draft *draft = &lab->draft;
    if (!setup_check_runnable(setup, err) || !project_read(&lab->project, setup, err)
        || !pool_open(&lab->pool, err)
        || !draft_open_in(draft, setup->home ? setup->home : setup->folder,
                          options.shard ? SHARDS_FOLDER : RUNS_FOLDER, setup->trusted, err)
        || !draft_add_file(draft, RUN_EVALUATION, buffer_span(&setup->text), err)
        || (setup->has_requirements
            && !draft_add_file(draft, RUN_REQUIREMENTS, buffer_span(&setup->requirements), err)))
        return false;
    AUTO(buffer_free) struct buffer stamp = { 0 };
    if (stamp_copy(setup->evaluation.judge, &stamp)
        && !draft_add_file(draft, STAMP_FILE, buffer_span(&stamp), err))
        return false;
    draft->run.project = lab->project.digest;
    if (options.shard)
        describe_job(lab);
    gather_flags(lab);
    AUTO_FREE char *id = options.shard && options.shard->index > 1
        ? string_format(ARM_CLEAN_ID " in shard %zu", options.shard->index)
        : string_copy(ARM_CLEAN_ID);
    add_arm(lab, id, ARM_CLEAN, options.trials);
    return true;
}

static void note_doubts(struct lab *lab, const struct arm *arm)
{
    struct setup *setup = lab->setup;
    if (arm->offline)
        list_unite(&setup->notices,
                   "mutants get no hosts, so an oracle may catch one for that alone. To give them "
                   "the hosts, pass --live.");
    for (size_t i = 0; i < setup->server_count; i++) {
        const struct policy *policy = &setup->servers[i].policy;
        if (!policy->no_workspace
            && (!policy->workspace || strcmp(policy->workspace, setup->root) == 0))
            continue;
        AUTO_FREE char *notice =
            string_format("the workspace of %s is not the root, so some mutants may not reach it.",
                          setup->servers[i].id);
        list_unite(&setup->notices, notice);
    }
}

void lab_add_mutants(struct lab *lab, const struct mutants *mutants, enum arm_kind kind)
{
    struct run *run = &lab->draft.run;
    for (size_t i = 0; i < mutants->count; i++) {
        const struct mutant *mutant = &mutants->items[i];
        if (!shard_takes(&run->shard, run->shard.total++))
            continue;
        add_arm(lab, mutant->id, kind, lab->options.trials)->mutant = mutant;
        struct arm *arm = &run->arms[run->arm_count - 1];
        arm->file = string_copy(mutant->file);
        arm->line = (int64_t)mutant->line;
        arm->diff = string_copy(mutant->diff);
        note_doubts(lab, arm);
    }
}

static void free_scouted(struct evaluation **evaluation)
{
    if (*evaluation)
        evaluation_free(*evaluation);
    free(*evaluation);
}

bool lab_add_scout(struct lab *lab, const char *id, struct span plan, size_t trials,
                   struct error *err)
{
    AUTO(buffer_free) struct buffer fix = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    buffer_format(&fix, "{\"plan\":%.*s}", (int)plan.size, plan.data);
    const struct json *parsed = json_parse(&reader, buffer_span(&fix));
    if (!json_is(json_member(parsed, "plan"), JSON_ARRAY) || json_count(parsed) != 1)
        return error_set(err, ERROR_HOST, "the steps of %s are no JSON list", id);
    evaluation_extend(&lab->setup->evaluation, parsed, &text);

    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(free_scouted) struct evaluation *scouted = memory_new(1, sizeof(*scouted));
    if (!evaluation_parse(scouted, id, buffer_span(&text), &defects, err))
        return false;
    scouted->config.defects = NULL;
    struct course *course = add_arm(lab, id, ARM_SCOUT, trials);
    course->scouted = scouted;
    scouted = NULL;
    string_replace(&course->patch, string_copy(lab->courses[0].patch));
    lab->draft.run.arms[lab->draft.run.arm_count - 1].plan = span_copy(plan);
    return true;
}

void lab_add_clean_trials(struct lab *lab, size_t trials)
{
    lab->courses[0].wanted += trials;
}

bool lab_seal(struct lab *lab, struct error *err)
{
    return project_check_unchanged(&lab->project, lab->setup, err)
        && draft_seal(&lab->draft, lab->options.key, err) && pool_check(&lab->pool, err);
}

char *lab_publish(struct lab *lab, struct error *err)
{
    char *path = draft_publish(&lab->draft, err) ? string_copy(lab->draft.run.path) : NULL;
    lab_close(lab);
    return path;
}

void lab_close(struct lab *lab)
{
    static const char stopped[] = "bellglass: stopped, and no run was kept\n";

    pool_stop(&lab->pool);
    for (size_t i = 0; i < lab->draft.run.arm_count; i++) {
        free(lab->courses[i].name);
        free(lab->courses[i].patch);
        free_scouted(&lab->courses[i].scouted);
    }
    free(lab->courses);
    draft_close(&lab->draft);
    project_free(&lab->project);
    list_free(&lab->flags);
    if (lab->pool.stopped_by)
        io_write_all(STDERR_FILENO, stopped, sizeof(stopped) - 1);
    pool_close(&lab->pool);
    *lab = (struct lab){ 0 };
}
