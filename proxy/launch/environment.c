/* The server's variables: PATH, HOME, the locale, and those that the policy names. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/search.h"
#include "proxy/launch/steps.h"

static struct span name_of(const char *variable)
{
    return (struct span){ variable, strcspn(variable, "=") };
}

static void set(struct list *variables, const char *variable)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (span_equals(name_of(variables->items[i]), name_of(variable))) {
            string_replace(&variables->items[i], string_copy(variable));
            return;
        }
    }
    list_add(variables, variable);
}

static void pass_on(struct list *variables, const char *pattern)
{
    for (char **variable = environ; *variable; variable++)
        if (strchr(*variable, '=') && span_matches(name_of(*variable), pattern))
            set(variables, *variable);
}

static bool shows_anything_in(const struct plan *plan, const char *folder)
{
    AUTO_FREE char *real = disk_real_path(folder);
    for (size_t i = 0; real && i < plan->launch.mount_count; i++)
        if (path_within(span_of(plan->launch.mounts[i].path), real))
            return true;
    return real && plan_source_of(plan, real);
}

/* The user's own order, without the folders that the server cannot see. */
static void set_path(struct plan *plan)
{
    AUTO(list_free) struct list folders = { 0 };
    for (size_t i = 0; i < plan->path_first.count; i++)
        list_unite(&folders, plan->path_first.items[i]);
    search_folders(&folders);

    AUTO(buffer_free) struct buffer path = { 0 };
    for (size_t i = 0; i < folders.count; i++)
        if (shows_anything_in(plan, folders.items[i]))
            buffer_format(&path, "%s%s", path.size ? ":" : "PATH=", folders.items[i]);
    set(&plan->launch.environment, path.size ? buffer_string(&path) : "PATH=/usr/bin");
}

void plan_environment(struct plan *plan)
{
    static const char *const locale[] = { "LANG",        "LANGUAGE",   "LC_ALL",
                                          "LC_CTYPE",    "LC_COLLATE", "LC_MESSAGES",
                                          "LC_MONETARY", "LC_NUMERIC", "LC_TIME" };
    static const char *const for_gateway[] = { "*_proxy", "*_PROXY" };

    struct list *variables = &plan->launch.environment;
    set_path(plan);
    set(variables, "HOME=" SANDBOX_HOME);
    for (size_t i = 0; i < COUNT(locale); i++)
        pass_on(variables, locale[i]);
    for (size_t i = 0; i < plan->policy->environment.count; i++) {
        const char *wanted = plan->policy->environment.items[i];
        if (strchr(wanted, '='))
            set(variables, wanted);
        else
            pass_on(variables, wanted);
    }
    for (size_t i = 0; i < COUNT(for_gateway) && plan->launch.hosts.count > 0; i++)
        pass_on(&plan->launch.gateway_variables, for_gateway[i]);
}
