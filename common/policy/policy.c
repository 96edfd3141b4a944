#include "common/policy/keys.h"

#include "common/memory.h"
#include "common/numbering.h"
#include "common/schema/schema.h"
#include "common/text.h"

#include <search.h>

static const struct {
    const char *name;
    int64_t usual;
    int64_t min;
    int64_t max;
} limits[LIMIT_COUNT] = {
    [LIMIT_MEMORY_MIB] = { "memoryMiB", 4096, 1, INT64_C(1) << 24 },
    [LIMIT_PROCESSES] = { "processes", 512, 1, INT64_C(1) << 22 },
    [LIMIT_DISK_MIB] = { "diskMiB", 1024, 1, INT64_C(1) << 24 },
    [LIMIT_MESSAGE_MIB] = { "messageMiB", 64, 1, 256 },
    [LIMIT_TRACE_MIB] = { "traceMiB", 4096, 1, INT64_C(1) << 24 },
    [LIMIT_HIDE_ENTRIES] = { "hideEntries", 20000, 1, INT64_C(1) << 32 },
};

const char *policy_limit_name(enum limit limit)
{
    return limits[limit].name;
}

bool policy_set_limit(struct policy *policy, struct span name, const char *text, struct error *err)
{
    struct suggestion suggestion = { .typed = name };
    AUTO(buffer_free) struct buffer known = { 0 };
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        if (span_is(name, limits[i].name))
            return policy_number(text, limits[i].name, limits[i].min, limits[i].max,
                                 &policy->limits[i], err);
        suggestion_offer(&suggestion, limits[i].name);
        buffer_format(&known, "%s%s", i ? ", " : "", limits[i].name);
    }
    error_store(err, ERROR_USAGE, "unknown limit \"%.*s\"", (int)size_min(name.size, 200),
                name.data);
    if (suggestion.best)
        return error_advise(err, "Did you mean \"%s\"?", suggestion.best);
    return error_advise(err, "Choose from: %s.", buffer_string(&known));
}

bool tool_rule_is_plain(const struct tool_rule *rule)
{
    return rule->max_elapsed_ms == POLICY_UNSET && rule->max_calls == POLICY_UNSET
        && !rule->arguments && !rule->is_pinned;
}

static void free_rule(struct tool_rule *rule)
{
    free(rule->pattern);
    schema_free(rule->arguments);
}

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_rules(const void *first, const void *second)
{
    const struct tool_rule *a = first, *b = second;
    int order = strcmp(a->pattern, b->pattern);
    order = order ? order : compare_numbers(a->max_elapsed_ms, b->max_elapsed_ms);
    order = order ? order : compare_numbers(a->max_calls, b->max_calls);
    order = order ? order : compare_numbers(a->is_pinned, b->is_pinned);
    return order ? order : memcmp(&a->pin, &b->pin, sizeof(a->pin));
}

/* False if the rule is known. Schemas are not compared, so a rule that has one is always new. */
static bool note_rule(struct policy *policy, const struct tool_rule *rule)
{
    if (rule->arguments)
        return true;
    if (tfind(rule, &policy->known_rules, compare_rules))
        return false;
    struct tool_rule *copy = memory_new(1, sizeof(*copy));
    *copy = *rule;
    if (!tsearch(copy, &policy->known_rules, compare_rules))
        memory_fail();
    return true;
}

void policy_add_tool(struct policy *policy, struct tool_rule rule)
{
    if (note_rule(policy, &rule))
        *ARRAY_PUSH(policy->tools, policy->tool_count) = rule;
    else
        free_rule(&rule);
}

/* A name, which ends at any of `stops`, keeps its first place and its last value. */
static void unite(struct list *list, const char *stops)
{
    AUTO(numbering_free) struct numbering places = { 0 };
    struct list united = { 0 };
    for (size_t i = 0; i < list->count; i++) {
        char *item = take_string(&list->items[i]);
        size_t *place = numbering_place(&places, (struct span){ item, strcspn(item, stops) });
        if (*place > 0) {
            string_replace(&united.items[*place - 1], item);
        } else {
            list_take(&united, item);
            *place = united.count;
        }
    }
    list_free(list);
    *list = united;
}

void policy_unite_lists(struct policy *policy)
{
    for (const struct policy_key *key = policy_keys; key->name; key++) {
        struct list *list = key->shape == KEY_LIST ? policy_field(policy, key) : NULL;
        if (list && list != &policy->target_args)
            unite(list, list == &policy->environment ? "=" : "");
    }
    unite(&policy->spellings, "");
}

void policy_init(struct policy *policy)
{
    static const char *const secret_names[] = {
        ".env",    ".env.*",   ".envrc", ".npmrc",           ".pypirc", ".netrc",
        ".pgpass", ".ssh",     ".gnupg", ".git-credentials", ".aws",    ".kube",
        "id_rsa",  "id_ecdsa", "id_dsa", "id_ed25519",
    };

    *policy = (struct policy){
        .max_elapsed_ms = 30000,
        .max_startup_ms = 120000,
        .max_wait_ms = 600000,
        .max_session_ms = POLICY_UNSET,
        .tracer = string_copy("seccomp"),
    };
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        policy->limits[i] = limits[i].usual;
    for (size_t i = 0; i < COUNT(secret_names); i++)
        list_add(&policy->hide, secret_names[i]);
}

void policy_free(struct policy *policy)
{
    for (const struct policy_key *key = policy_keys; key->name; key++) {
        if (key->shape == KEY_TEXT)
            free_pointer(policy_field(policy, key));
        else if (key->shape == KEY_LIST)
            list_free(policy_field(policy, key));
    }
    for (size_t i = 0; i < policy->tool_count; i++)
        free_rule(&policy->tools[i]);
    free(policy->tools);
    tdestroy(policy->known_rules, free);
    list_free(&policy->spellings);
    list_free(&policy->files);
    list_free(&policy->omitted);
    free(policy->patch);
    *policy = (struct policy){ 0 };
}
