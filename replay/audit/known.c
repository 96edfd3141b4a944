#include "replay/audit/known.h"

/* A server that only pretends to be one of these gains a few constants, and no grant. */
static const struct {
    const char *word;
    const char *policy;
} servers[] = {
    { "*server-memory*", "memory" },
    { "*playwright*mcp*", "browser" },
};

static bool is_named(const struct policy *policy, const char *pattern)
{
    for (size_t i = 0; i < policy->target_args.count; i++)
        if (span_matches(span_of(policy->target_args.items[i]), pattern))
            return true;
    return span_matches(span_of(policy->target), pattern);
}

static bool is_set(const struct policy *policy, const char *variable)
{
    size_t size = strcspn(variable, "=");
    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *own = policy->environment.items[i];
        if (strcspn(own, "=") == size && strncmp(own, variable, size) == 0)
            return true;
    }
    return false;
}

void known_add_variables(const struct policy *policy, struct list *variables)
{
    AUTO(policy_free) struct policy shipped;
    AUTO(defects_free) struct defects defects = { 0 };
    struct error ignored;
    policy_init(&shipped);
    for (size_t i = 0; i < COUNT(servers); i++)
        if (is_named(policy, servers[i].word))
            policy_add_reference(&shipped, servers[i].policy, "/", &defects, &ignored);
    for (size_t i = 0; i < shipped.environment.count; i++) {
        const char *variable = shipped.environment.items[i];
        if (strchr(variable, '=') && !is_set(policy, variable))
            list_add(variables, variable);
    }
}
