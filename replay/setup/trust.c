#include "replay/setup/trust.h"

#include "common/memory.h"
#include "common/path.h"
#include "replay/setup/project.h"
#include "replay/setup/registry.h"

#define NOTICES_MAX ((size_t)40)

static void leave_out(struct setup *setup, const char *what, const char *value, const char *why)
{
    AUTO_FREE char *notice = setup->notices.count < NOTICES_MAX
        ? string_format("left out %s %s%s. To allow it, pass --trust.", what, value, why)
        : string_copy("left out more of the same kind.");
    list_unite(&setup->notices, notice);
}

static bool keeps(struct setup *setup, const char *what, const char *path)
{
    bool is_inside = path_within(span_of(path), setup->root);
    if (!is_inside)
        leave_out(setup, what, path, ", which lies outside the root");
    return is_inside;
}

static void restrict_list(struct setup *setup, const char *what, struct list *paths)
{
    struct list kept = { 0 };
    for (size_t i = 0; i < paths->count; i++)
        if (keeps(setup, what, paths->items[i]))
            list_add(&kept, paths->items[i]);
    list_free(paths);
    *paths = kept;
}

static void restrict_path(struct setup *setup, const char *what, char **path)
{
    if (*path && !keeps(setup, what, *path))
        free(take_string(path));
}

/* A policy's paths are free of links, and hold all that it extends. */
void trust_restrict_policy(struct setup *setup, struct policy *policy)
{
    if (setup->trusted)
        return;
    restrict_list(setup, "the read grant", &policy->read);
    restrict_list(setup, "the write grant", &policy->write);
    restrict_path(setup, "the state", &policy->state);
    restrict_path(setup, "the workspace", &policy->workspace);
    for (size_t h = 0; h < policy->hosts.count; h++)
        leave_out(setup, "the host", policy->hosts.items[h], "");
    list_free(&policy->hosts);
    policy->untrusted = true;
}

void trust_restrict(struct setup *setup)
{
    struct policy *policy;
    for (size_t i = 0; (policy = registry_policy(setup, i)); i++)
        trust_restrict_policy(setup, policy);
}

bool trust_allows_file(struct setup *setup, const char *what, const char *path)
{
    if (setup->trusted)
        return true;
    if (!path_within(span_of(path), setup->folder) && !keeps(setup, what, path))
        return false;
    if (!project_hides(setup, path))
        return true;
    leave_out(setup, what, path, ", which is hidden");
    return false;
}
