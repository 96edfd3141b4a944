#include "replay/setup/registry.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"

#define COMMAND_MS_USUAL 600000

/* A command made of these means the same without a shell. */
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _./=,:@+-"

static void read_policy(struct setup *setup, struct policy *policy, const struct json *source,
                        const char *what)
{
    struct config *config = &setup->evaluation.config;
    policy_add_object(policy, config, source, setup->root);
    if (json_is(source, JSON_OBJECT) && !policy->target && !json_member(source, "target"))
        config_defect(config, source, "Add \"target\": \"PATH\".", "%s has no \"target\"", what);
}

size_t registry_find(const struct setup *setup, const char *id)
{
    size_t index = 0;
    while (index < setup->server_count && strcmp(setup->servers[index].id, id) != 0)
        index++;
    return index;
}

static bool is_in_root(const struct setup *setup, const char *word)
{
    AUTO_FREE char *spelled = path_join(setup->root, word);
    AUTO_FREE char *path = path_resolve_existing(spelled);
    bool may_be_built = strchr(word, '/') && json_member(setup->evaluation.config.root, "build");
    return path_within(span_of(path), setup->root) && (may_be_built || path_is_file(path));
}

/* Shipped policies give no workspace, but mutants can reach a server only through one. */
static void give_own_project(const struct setup *setup, struct registry_entry *entry)
{
    struct policy *policy = &entry->policy;
    if (!policy->no_workspace || !policy->target || json_member(entry->source, "noWorkspace"))
        return;
    bool is_own = is_in_root(setup, policy->target);
    for (size_t i = 0; i < policy->target_args.count; i++)
        is_own |= is_in_root(setup, policy->target_args.items[i]);
    policy->no_workspace = !is_own;
}

static void read_entry(struct setup *setup, const struct json *source, bool is_alone)
{
    struct config *config = &setup->evaluation.config;
    struct registry_entry entry = { .source = source };
    policy_init(&entry.policy);
    entry.policy.builds_target = json_member(config->root, "build");
    read_policy(setup, &entry.policy, source, "a registry entry");
    give_own_project(setup, &entry);

    const char *id = entry.policy.interface_id;
    if (!id && !is_alone && json_is(source, JSON_OBJECT))
        config_defect(config, source, "Add \"interfaceId\": \"NAME\".",
                      "one of several registry entries has no \"interfaceId\"");
    if (id && registry_find(setup, id) < setup->server_count) {
        const struct json *written = json_member(source, "interfaceId");
        config_defect(config, written ? written : source, "Give each an interfaceId of its own.",
                      "two registry entries have the interfaceId \"%s\"", id);
    }
    entry.id = id ? id : "server";
    *ARRAY_PUSH(setup->servers, setup->server_count) = entry;
}

static bool allows(const struct registry_entry *server, const char *tool)
{
    const struct policy *policy = &server->policy;
    for (size_t i = 0; i < policy->tool_count && !policy->list_only; i++)
        if (span_matches(span_of(tool), policy->tools[i].pattern))
            return true;
    return false;
}

/* How many servers the step could be for, and the last of them. */
static size_t count_takers(const struct setup *setup, const struct step *step, size_t *last)
{
    size_t count = 0;
    for (size_t i = 0; i < setup->server_count; i++) {
        const struct registry_entry *server = &setup->servers[i];
        if ((!step->server || strcmp(step->server, server->id) == 0)
            && allows(server, step->tool)) {
            *last = i;
            count++;
        }
    }
    return count;
}

size_t setup_server_of(const struct setup *setup, const struct step *step)
{
    size_t index = 0;
    return count_takers(setup, step, &index) == 1 ? index : setup->server_count;
}

void registry_refuse_id(struct setup *setup, const struct json *at, const char *id)
{
    AUTO(buffer_free) struct buffer recovery = { 0 };
    for (size_t i = 0; i < setup->server_count; i++)
        buffer_format(&recovery, "%s%s", i ? ", " : "Choose from: ", setup->servers[i].id);
    buffer_append_byte(&recovery, '.');
    config_defect(&setup->evaluation.config, at, buffer_string(&recovery),
                  "no registry entry has the interfaceId \"%s\"", id);
}

static void refuse_tool(struct setup *setup, const struct step *step, const struct json *at)
{
    struct suggestion suggestion = { .typed = span_of(step->tool) };
    for (size_t i = 0; i < setup->server_count; i++) {
        const struct registry_entry *server = &setup->servers[i];
        for (size_t t = 0; t < server->policy.tool_count; t++)
            if (!step->server || strcmp(step->server, server->id) == 0)
                suggestion_offer(&suggestion, server->policy.tools[t].pattern);
    }
    AUTO_FREE char *recovery = suggestion.best
        ? string_format("Did you mean \"%s\"? If not, add it to \"tools\".", suggestion.best)
        : string_copy("Add it to its server's \"tools\", or remove the step.");
    config_defect(&setup->evaluation.config, at, recovery,
                  "tool-not-authorized: the step \"%s\" calls %s, which is not among the \"tools\" "
                  "of %s",
                  step->id, step->tool, step->server ? step->server : "any registry entry");
}

static void check_step(struct setup *setup, const struct step *step)
{
    const struct json *tool = json_member(step->source, "tool");
    const struct json *at = tool ? tool : json_member(step->source, "operationId");
    size_t last, takers = count_takers(setup, step, &last);
    if (step->server && registry_find(setup, step->server) == setup->server_count)
        registry_refuse_id(setup, json_member(step->source, "interfaceId"), step->server);
    else if (takers == 0)
        refuse_tool(setup, step, at);
    else if (takers > 1 && !step->server)
        config_defect(&setup->evaluation.config, at, "Add \"interfaceId\" to the step.",
                      "%zu registry entries allow %s, so the step \"%s\" could mean any of them",
                      takers, step->tool, step->id);
}

static void add_word(struct policy *policy, struct span word)
{
    if (policy->target)
        list_take(&policy->target_args, span_copy(word));
    else
        policy->target = span_copy(word);
}

/* The sandbox can find the runtime of a program that it starts, but not of one that a shell does.
 */
static void split_command(struct policy *policy, const char *line)
{
    bool is_plain = !line[strspn(line, PLAIN_CHARACTERS)] && line[strcspn(line, "= ")] != '=';
    if (!is_plain) {
        add_word(policy, span_of("sh"));
        add_word(policy, span_of("-c"));
        add_word(policy, span_of(line));
    }
    for (struct span word, rest = span_of(line); is_plain && span_split(&rest, ' ', &word);)
        if (word.size > 0)
            add_word(policy, word);
}

static void read_words(struct config *config, struct policy *policy, const struct json *source,
                       const char *what)
{
    AUTO_FREE char *each = string_format("each item of %s", what);
    JSON_EACH (item, json_is(source, JSON_ARRAY) ? source : NULL) {
        AUTO_FREE char *word = config_string(config, item, each);
        add_word(policy, span_of(word ? word : "?"));
    }
    AUTO_FREE char *line =
        json_is(source, JSON_STRING) ? config_string(config, source, what) : NULL;
    if (line)
        split_command(policy, line);
    if (!policy->target || !policy->target[0])
        config_defect(config, source, "Write a command, such as \"make\" or [\"make\", \"all\"].",
                      "%s names no command", what);
}

void registry_read_command(struct setup *setup, struct policy *policy, const struct json *source,
                           const char *what)
{
    policy->max_session_ms = COMMAND_MS_USUAL;
    if (json_is(source, JSON_OBJECT))
        read_policy(setup, policy, source, what);
    else
        read_words(&setup->evaluation.config, policy, source, what);
    if (policy->workspace || policy->no_workspace)
        config_defect(&setup->evaluation.config, source, "Leave out its workspace.",
                      "%s always works in the root", what);
}

static void read_build(struct setup *setup, const struct json *source)
{
    struct policy *policy = &setup->build;
    policy_init(policy);
    registry_read_command(setup, policy, source, "\"build\"");

    /* Whatever a build sees, it can hand to a server. */
    for (size_t i = 0; i < setup->server_count; i++)
        list_unite_all(&policy->hide, &setup->servers[i].policy.hide);
}

void registry_read(struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    const struct json *registry = steps_bounded_list(config, "registry");
    size_t count = json_count(registry);
    if (count > SERVERS_MAX) {
        config_defect(config, registry, "Split the evaluation.",
                      "\"registry\" has more than %zu entries", SERVERS_MAX);
        return;
    }
    JSON_EACH (entry, registry)
        read_entry(setup, entry, count == 1);
    const struct steps *steps = &setup->evaluation.steps;
    for (size_t i = 0; i < steps->count && count > 0; i++)
        if (steps->items[i].tool)
            check_step(setup, &steps->items[i]);
    if (json_member(config->root, "build"))
        read_build(setup, json_member(config->root, "build"));
}

struct policy *registry_policy(struct setup *setup, size_t index)
{
    if (index < setup->server_count)
        return &setup->servers[index].policy;
    return index == setup->server_count && setup->build.target ? &setup->build : NULL;
}
