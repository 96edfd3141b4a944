/* Hands a policy of the evaluation to `run` or `exec`. */
#include "replay/eval/errand.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/format.h"
#include "replay/tree.h"

char *errand_trace_file(const char *name, size_t server)
{
    return string_format(RUN_TRACES "/%s.%zu" TRACE_SUFFIX, name, server + 1);
}

static void tighten(int64_t *bound, int64_t leash)
{
    if (leash != POLICY_UNSET && *bound > leash)
        *bound = leash;
}

static void put_on_leash(struct policy *policy, struct leash leash, bool is_build)
{
    if (is_build)
        tighten(&policy->max_session_ms, leash.build_ms);
    tighten(&policy->max_startup_ms, leash.start_ms);
    tighten(&policy->max_elapsed_ms, leash.step_ms);
    for (size_t i = 0; i < policy->tool_count; i++)
        tighten(&policy->tools[i].max_elapsed_ms, leash.step_ms);
}

/* The server may know a grant by the name that it has through a link. */
static void restore_spellings(struct policy *policy)
{
    for (size_t i = 0; i < policy->spellings.count; i++) {
        const char *spelled = policy->spellings.items[i];
        AUTO_FREE char *real = path_resolve_existing(spelled);
        if (list_has(&policy->read, real))
            list_unite(&policy->read, spelled);
        if (list_has(&policy->write, real))
            list_unite(&policy->write, spelled);
    }
}

static void adapt(const struct errand *errand, struct policy *policy)
{
    policy->disposable = true;
    if (errand->offline)
        list_free(&policy->hosts);
    put_on_leash(policy, errand->leash, policy == &errand->setup->build);
    restore_spellings(policy);
    for (size_t i = 0; i < policy->files.count; i++)
        list_unite(&policy->hide, policy->files.items[i]);

    /* `run` would make the real folder. Without one, the server's HOME is just as empty. */
    if (policy->state && !disk_has(policy->state))
        free(take_string(&policy->state));
}

/* The part of the patch that lies over a workspace. A build may have put a link in its place. */
static bool add_patch(const struct errand *errand, const char *workspace, const char *patch,
                      struct list *words, struct error *err)
{
    const char *root = errand->setup->root;
    if (!path_within(span_of(workspace), root))
        return true;
    AUTO_FREE char *inside = string_format(".%s/", workspace + strlen(root));
    AUTO_CLOSE int folder = tree_open_parent(patch, inside);
    list_take(words, string_format("--patch=%s/%s", patch, inside));
    return folder >= 0 || error_errno(err, "the build left no folder in the workspace's place");
}

static bool save_policy(const struct errand *errand, const struct policy *policy,
                        struct list *words, struct error *err)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    policy_write(policy, &(struct json_writer){ .out = &text }, NULL);
    AUTO_FREE char *path = string_format("%s/%s.json", errand->work_folder, errand->name);
    unlink(path);
    list_take(words, string_format("--policy=%s", path));
    return tree_write(errand->work_folder, path_name(path), buffer_span(&text), 0600)
        || error_errno(err, "cannot write %s", path);
}

/* As in a policy file, a bare name is a file of the project if the build has made one. */
static char *take_target(const struct errand *errand, struct policy *policy, const char *patch)
{
    AUTO_FREE char *target = take_string(&policy->target);
    AUTO_FREE char *built = path_join(patch, target);
    bool is_built = !strchr(target, '/') && path_is_file(built);
    return is_built ? path_join(errand->setup->root, target) : take_string(&target);
}

bool errand_add_arguments(const struct errand *errand, struct policy *policy, const char *patch,
                          struct list *words, struct error *err)
{
    const char *root = errand->setup->root;
    if (chdir(root) < 0)
        return error_errno(err, "cannot enter the root");
    adapt(errand, policy);
    AUTO_FREE char *target = take_target(errand, policy, patch);
    AUTO_FREE char *workspace = take_string(&policy->workspace);
    if (!save_policy(errand, policy, words, err))
        return false;
    if (!policy->no_workspace) {
        list_take(words, string_format("--workspace=%s", workspace ? workspace : root));
        if (!add_patch(errand, workspace ? workspace : root, patch, words, err))
            return false;
    }
    if (policy->untrusted)
        list_add(words, "--untrusted");

    /* The saved policy has only the names of variables. */
    for (size_t i = 0; i < policy->environment.count; i++)
        if (strchr(policy->environment.items[i], '='))
            list_take(words, string_format("--env=%s", policy->environment.items[i]));
    for (size_t i = 0; i < errand->flags->count; i++)
        list_add(words, errand->flags->items[i]);
    list_add(words, "--");
    list_add(words, target);
    for (size_t i = 0; i < policy->target_args.count; i++)
        list_add(words, policy->target_args.items[i]);
    return true;
}
