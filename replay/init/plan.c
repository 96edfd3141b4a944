#include "replay/init/plan.h"

#include "common/memory.h"
#include "common/text.h"
#include "replay/client/client.h"
#include "replay/gaps/draft.h"
#include "replay/sample/specimen.h"

#include <ctype.h>

#define NAME_SIZE_MAX ((size_t)256)

enum stage {
    STAGE_PREPARE,
    STAGE_CREATE,
    STAGE_CHANGE,
    STAGE_READ,
    STAGE_DESTROY,
    STAGE_COUNT
};

struct paths {
    struct init_places found;
    struct init_places making; /* The first that any step makes. */
    struct init_places made;   /* The same, as it was before this step. */
    size_t created;
};

bool init_name_is_plain(struct span name)
{
    AUTO(buffer_free) struct buffer safe = { 0 };
    text_append_safe(&safe, span_head(name, NAME_SIZE_MAX));
    return name.size > 0 && !span_has(name, '*') && span_equals(name, buffer_span(&safe));
}

static bool has_step(const struct init_plan *plan, const char *id)
{
    for (size_t i = 0; i < plan->count; i++)
        if (strcmp(plan->steps[i].id, id) == 0)
            return true;
    return false;
}

void init_plan_add(struct init_plan *plan, const char *tool, struct span arguments,
                   const struct json *definition)
{
    AUTO_FREE char *stem = string_copy(tool);
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '-';
    char *id = string_copy(stem);
    for (size_t number = 2; has_step(plan, id); number++)
        string_replace(&id, string_format("%s-%zu", stem, number));
    *ARRAY_PUSH(plan->steps, plan->count) =
        (struct init_step){ .id = id,
                            .tool = string_copy(tool),
                            .arguments = span_copy(arguments),
                            .about = json_copy_text(json_member(definition, "description")) };
}

const char *init_trouble_with(const struct subject *call)
{
    if (!call || call->outcome == OUTCOME_CANCELLED || call->outcome == OUTCOME_UNANSWERED)
        return "got no answer";
    if (call->outcome == OUTCOME_DENIED)
        return "met a refusal by the policy";
    if (call->outcome == OUTCOME_TIMEOUT)
        return "timed out";

    /* The proxy answers in the place of a server that has ended. */
    return client_reply_reason(subject_value(call, FIELD_RESPONSE)) ? "got no answer" : NULL;
}

void init_plan_answer(struct init_plan *plan, size_t index, const struct subject *call,
                      const struct varying *varying)
{
    struct init_step *step = &plan->steps[index];
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO_FREE char *id = string_format("O-%03zu", index + 1);
    if (draft_oracle(&(struct json_writer){ .out = &text }, varying, call, id, NULL))
        step->oracle = string_copy(buffer_string(&text));
    if (call->outcome != OUTCOME_ERROR)
        return;
    text.size = 0;
    answer_append_summary(subject_value(call, FIELD_RESPONSE), &text);
    step->refusal = string_copy(buffer_string(&text));
}

static enum stage stage_of(const struct json *tool, struct span name)
{
    if (json_is_true(json_member(json_member(tool, "annotations"), "readOnlyHint")))
        return STAGE_READ;
    if (role_mentions(name, "delete,remove,move,rename,drop,clear,reset,close"))
        return STAGE_DESTROY;
    if (role_mentions(name, "mkdir,create directory,create folder,make directory"))
        return STAGE_PREPARE;
    if (role_mentions(name, "create,write,new,init,insert,save,store"))
        return STAGE_CREATE;
    return role_mentions(name, "add,append,edit,update,set,put") ? STAGE_CHANGE : STAGE_READ;
}

/* What the plan has made is best to read: no later edit of the project alters it. */
static bool supply_path(void *context, const struct specimen_slot *slot, struct buffer *text)
{
    struct paths *paths = context;
    bool is_file = slot->role == ROLE_FILE;
    if (slot->created) {
        if (paths->made.folder)
            buffer_format(text, "%s/", paths->made.folder);
        buffer_format(text, "created-%zu%s", ++paths->created, is_file ? ".txt" : "");
        char **first = is_file ? &paths->making.file : &paths->making.folder;
        *first = *first ?: string_copy(buffer_string(text));
    } else if (is_file) {
        buffer_append_string(text, paths->made.file ?: paths->found.file ?: "");
    } else if (slot->role == ROLE_FOLDER) {
        buffer_append_string(text, paths->made.folder ?: paths->found.folder ?: "");
    }
    return text->size > 0;
}

static void add_from_schema(struct init_plan *plan, const struct json *tool, const char *name,
                            struct paths *paths)
{
    paths->made = paths->making;
    struct specimen_options options = { .tool = span_of(name),
                                        .supply = supply_path,
                                        .context = paths };
    AUTO(buffer_free) struct buffer arguments = { 0 };
    struct error err;
    if (plan->count == INIT_STEPS_MAX)
        list_take(&plan->left_out, string_format("%s has no step: the plan is full", name));
    else if (specimen_arguments(json_member(tool, "inputSchema"), &options, &arguments, &err))
        init_plan_add(plan, name, buffer_span(&arguments), tool);
    else
        list_take(&plan->left_out, string_format("%s has no step: %s", name, err.message));
}

void init_plan_from_schemas(struct init_plan *plan, const struct json *tools,
                            struct init_places places)
{
    struct paths paths = { .found = places };
    AUTO(list_free) struct list done = { 0 };
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        JSON_EACH (tool, tools) {
            AUTO_FREE char *name = json_copy_text(json_member(tool, "name"));
            if (!name || !list_has(&plan->tools, name) || list_has(&done, name)
                || stage_of(tool, span_of(name)) != stage)
                continue;
            list_add(&done, name);
            add_from_schema(plan, tool, name, &paths);
        }
    }
    free(paths.making.file);
    free(paths.making.folder);
}

static void free_step(struct init_step *step)
{
    free(step->id);
    free(step->tool);
    free(step->arguments);
    free(step->oracle);
    free(step->refusal);
    free(step->about);
}

void init_plan_drop(struct init_plan *plan, size_t index, const char *why)
{
    struct init_step *step = &plan->steps[index];
    list_take(&plan->left_out,
              string_format("%s has no step: with %.200s it %s", step->tool, step->arguments, why));
    free_step(step);
    memmove(step, step + 1, (--plan->count - index) * sizeof(*step));
}

void init_plan_free(struct init_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        free_step(&plan->steps[i]);
    free(plan->steps);
    list_free(&plan->tools);
    list_free(&plan->left_out);
    *plan = (struct init_plan){ 0 };
}
