#include "replay/setup/study.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/bridge.h"
#include "replay/setup/registry.h"

#define TASKS_MAX ((size_t)1000)
#define VARIANTS_MAX ((size_t)16)
#define RUNS_USUAL 4
#define TIMEOUT_MS_MAX 86400000
#define SEARCH_ENTRIES_MAX (INT64_C(1) << 32)

/* The kernel takes no argument of 128 KiB. */
#define PROMPT_BYTES_MAX ((size_t)100000)

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* NULL where it is absent or, with a defect, no list of 1 to `max` items. */
static const struct json *read_list(struct config *config, const struct json *object,
                                    const char *name, size_t max)
{
    const struct json *list = json_member(object, name);
    AUTO_FREE char *what = string_format("\"%s\"", name);
    if (object != config->root && list)
        config_expect(config, list, JSON_ARRAY, what);
    if (!json_is(list, JSON_ARRAY))
        return NULL;
    size_t count = json_count(list);
    if (count > 0 && count <= max)
        return list;
    AUTO_FREE char *recovery = string_format("Give it from 1 to %zu.", max);
    config_defect(config, list, recovery, "%s has %zu items", what, count);
    return NULL;
}

/* Harnesses make the names of tools, and keys of their own settings, from a server's name. */
static void add_server(struct setup *setup, struct side *side, size_t index)
{
    const struct registry_entry *server = &setup->servers[index];
    size_t size = strlen(server->id);
    bool is_new = true;
    for (size_t i = 0; i < setup->study->side_count; i++)
        is_new &= !list_has(&setup->study->sides[i].servers, server->id);
    if (is_new && (size > BRIDGE_NAME_MAX || strspn(server->id, NAME_CHARACTERS) < size))
        config_defect(&setup->evaluation.config, server->source,
                      "Use at most 64 letters, digits, - and _.",
                      "a harness cannot have a server called \"%.100s\"", server->id);
    list_unite(&side->servers, server->id);
}

static struct side *add_side(struct study *study, const char *id)
{
    struct side *side = ARRAY_PUSH(study->sides, study->side_count);
    *side = (struct side){ .id = string_copy(id) };
    return side;
}

static void read_variant(struct setup *setup, const struct json *source)
{
    static const char *const keys[] = { "id", "description", "servers", NULL };

    struct config *config = &setup->evaluation.config;
    struct study *study = setup->study;
    if (!config_expect(config, source, JSON_OBJECT, "a variant"))
        return;
    config_check_keys(config, source, keys);
    AUTO_FREE char *id = steps_required_text(config, source, "id", "a variant");
    for (size_t i = 0; id && i < study->side_count; i++)
        if (strcmp(study->sides[i].id, id) == 0)
            config_defect(config, json_member(source, "id"), "Give each variant an id of its own.",
                          "another arm has the id \"%s\"", id);
    struct side *side = add_side(study, id ? id : "");
    if (!json_member(source, "servers"))
        config_defect(config, source, "Add \"servers\": [INTERFACE_ID].",
                      "a variant has no \"servers\"");
    JSON_EACH (item, read_list(config, source, "servers", SERVERS_MAX)) {
        AUTO_FREE char *name = config_string(config, item, "each item of \"servers\"");
        size_t index = name ? registry_find(setup, name) : setup->server_count;
        if (index < setup->server_count)
            add_server(setup, side, index);
        else if (name)
            registry_refuse_id(setup, item, name);
    }
}

static void read_sides(struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    add_side(setup->study, BASELINE_ID);
    JSON_EACH (variant, read_list(config, config->root, "variants", VARIANTS_MAX))
        read_variant(setup, variant);
    if (setup->study->side_count > 1 || !json_member(config->root, "tasks"))
        return;
    struct side *side = add_side(setup->study, VARIANT_ID);
    for (size_t i = 0; i < setup->server_count; i++)
        add_server(setup, side, i);
}

static void read_criteria(struct setup *setup, struct assignment *task, const struct json *source)
{
    struct config *config = &setup->evaluation.config;
    bool any_counts = false;
    JSON_EACH (check, read_list(config, source, "checks", STUDY_CHECKS_MAX)) {
        criterion_read(ARRAY_PUSH(task->criteria, task->criterion_count), setup, check);
        any_counts |= !json_member(check, "arm");
    }
    const struct json *checks = json_member(source, "checks");
    if (!checks || (task->criterion_count > 0 && !any_counts))
        config_defect(config, checks ? checks : source,
                      "Add a check of the outcome, such as {\"file\": PATH, \"matches\": PATTERN}.",
                      "a task has no check that applies to every arm, so nothing can be compared");
}

static void read_task(struct setup *setup, const struct json *source)
{
    static const char *const keys[] = { "id",        "description", "prompt", "runs",
                                        "timeoutMs", "checks",      NULL };

    struct config *config = &setup->evaluation.config;
    struct study *study = setup->study;
    if (!config_expect(config, source, JSON_OBJECT, "a task"))
        return;
    config_check_keys(config, source, keys);
    struct assignment task = { .id = steps_required_text(config, source, "id", "a task") };
    for (size_t i = 0; task.id && i < study->task_count; i++)
        if (study->tasks[i].id && strcmp(study->tasks[i].id, task.id) == 0)
            config_defect(config, json_member(source, "id"), "Give each task an id of its own.",
                          "two tasks have the id \"%s\"", task.id);
    task.prompt = steps_required_text(config, source, "prompt", "a task");
    if (task.prompt && strlen(task.prompt) > PROMPT_BYTES_MAX)
        config_defect(config, json_member(source, "prompt"),
                      "Put the rest in a file of the project, and name that in the prompt.",
                      "a prompt has more than %zu bytes", PROMPT_BYTES_MAX);
    task.runs = (size_t)setup_read_count(setup, source, "runs", RUNS_USUAL, 1, TRIALS_MAX);
    task.timeout_ms = setup_read_count(setup, source, "timeoutMs",
                                       study->harness.policy.max_session_ms, 1, TIMEOUT_MS_MAX);
    read_criteria(setup, &task, source);
    *ARRAY_PUSH(study->tasks, study->task_count) = task;
}

/* For a pattern, the folder in which its matches would lie. */
static char *fixed_part(const char *path)
{
    AUTO_FREE char *head = span_copy(span_head(span_of(path), strcspn(path, "*") + 1));
    return strchr(path, '*') ? path_parent(head) : take_string(&head);
}

/* A path that is mistyped would leave the real one in view. */
static void read_server_file(struct setup *setup, const struct json *item)
{
    struct config *config = &setup->evaluation.config;
    AUTO_FREE char *written = config_string(config, item, "each item of \"serverFiles\"");
    if (!written)
        return;
    AUTO_FREE char *spelled = path_expand(setup->root, written);
    AUTO_FREE char *path = path_resolve_existing(spelled);
    AUTO_FREE char *recovery =
        string_format("Name a file or folder. A relative path starts at %s.", setup->root);
    AUTO_FREE char *place = fixed_part(path);
    if (path_within(span_of(setup->root), path))
        config_defect(config, item, recovery, "\"serverFiles\" would hide the whole project");
    else if (!disk_has(place) && !setup->build.target)
        config_defect(config, item, recovery, "there is no %s to hide", place);
    else
        list_unite(&setup->study->server_files, path);

    /* The usual budget would leave the later matches in view. */
    if (strchr(path, '*'))
        setup->study->harness.policy.limits[LIMIT_HIDE_ENTRIES] = SEARCH_ENTRIES_MAX;
}

static void read_check_file(struct setup *setup, const struct json *item)
{
    struct config *config = &setup->evaluation.config;
    AUTO_FREE char *written = config_string(config, item, "each item of \"checkFiles\"");
    AUTO_FREE char *spelled = written ? path_expand(setup->root, written) : NULL;
    AUTO_FREE char *path = spelled ? disk_real_path(spelled) : NULL;
    if (path && path_within(span_of(path), setup->root) && strcmp(path, setup->root) != 0)
        list_unite(&setup->study->check_files, path);
    else if (written)
        config_defect(config, item, "Give a path from the root, without a *.",
                      "%.200s is no file or folder inside the project", written);
}

void study_read(struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    setup->study = memory_new(1, sizeof(*setup->study));
    harness_read(&setup->study->harness, setup);
    read_sides(setup);
    JSON_EACH (item, steps_bounded_list(config, "serverFiles"))
        read_server_file(setup, item);
    JSON_EACH (item, steps_bounded_list(config, "checkFiles"))
        read_check_file(setup, item);
    const struct json *tasks = read_list(config, config->root, "tasks", TASKS_MAX);
    JSON_EACH (task, tasks)
        read_task(setup, task);
    if (tasks && !json_member(config->root, "harness"))
        config_defect(config, tasks,
                      "Add \"harness\": {\"command\": [PROGRAM, \"{prompt}\", \"{mcpConfig}\"]}.",
                      "there are \"tasks\", but no \"harness\" to do them");
    if (tasks && setup->server_count == 0)
        config_defect(config, tasks, "Add \"registry\": [{\"target\": SERVER, \"tools\": [NAME]}].",
                      "there are \"tasks\", but no server whose help could be measured");
}

bool study_check_runnable(struct setup *setup, struct error *err)
{
    struct config *config = &setup->evaluation.config;
    if (setup->study->task_count == 0)
        config_defect(config, config->root,
                      "Add a \"harness\", and \"tasks\": [{\"id\": ID, \"prompt\": TEXT, "
                      "\"checks\": [CHECK]}].",
                      "there are no \"tasks\", so an agent has nothing to do");
    return defects_none(config->defects, err);
}

bool study_keeps_for_checks(const struct study *study, const char *path)
{
    for (size_t i = 0; i < study->check_files.count; i++)
        if (path_within(span_of(path), study->check_files.items[i]))
            return true;
    return false;
}

void study_free(struct study *study)
{
    if (!study)
        return;
    harness_free(&study->harness);
    for (size_t i = 0; i < study->side_count; i++) {
        free(study->sides[i].id);
        list_free(&study->sides[i].servers);
    }
    for (struct assignment *task = study->tasks; task < study->tasks + study->task_count; task++) {
        for (size_t i = 0; i < task->criterion_count; i++)
            criterion_free(&task->criteria[i]);
        free(task->criteria);
        free(task->id);
        free(task->prompt);
    }
    free(study->sides);
    free(study->tasks);
    list_free(&study->server_files);
    list_free(&study->check_files);
    free(study);
}
