/* `run` and `exec`: the same sandbox and trace, with and without the proxy for MCP. */
#include "common/cli/run_flags.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/policy/lasting.h"
#include "common/utf8.h"
#include "proxy/command/commands.h"
#include "proxy/session/session.h"

static bool read_labels(const struct invocation *invocation, struct list *labels, struct error *err)
{
    AUTO(list_free) struct list keys = { 0 };
    for (size_t i = invocation->flag_count; i-- > 0;) {
        const struct given_flag *given = &invocation->flags[i];
        if (strcmp(given->flag->name, "label") != 0)
            continue;
        size_t size = strcspn(given->value, "=");
        if (size == 0 || !given->value[size] || !utf8_is_valid(span_of(given->value))) {
            error_store(err, ERROR_USAGE, "\"%s\" is not a label", given->value);
            return error_advise(err, "Write --label KEY=VALUE, in UTF-8.");
        }
        AUTO_FREE char *key = span_copy((struct span){ given->value, size });
        if (!list_has(&keys, key))
            list_add(labels, given->value);
        list_unite(&keys, key);
    }
    list_sort(labels);
    return true;
}

static bool read_policy(struct policy *policy, struct invocation *invocation, struct error *err)
{
    const char *patch = invocation_value(invocation, "patch");
    if (patch && !(path_is_folder(patch) && (policy->patch = realpath(patch, NULL)))) {
        error_store(err, ERROR_USAGE, "--patch: %s is no folder", patch);
        return error_advise(err, "Name a folder that is laid out as the workspace is.");
    }
    policy->builds_target = patch;
    policy->untrusted = invocation_has(invocation, "untrusted");
    return policy_add_invocation(policy, invocation, err);
}

static bool confine(struct invocation *invocation, bool speaks_mcp, struct error *err)
{
    AUTO(policy_free) struct policy policy;
    AUTO(list_free) struct list labels = { 0 };
    AUTO(package_free) struct package package = { 0 };
    AUTO(secret_key_free) struct secret_key *key = NULL;
    policy_init(&policy);
    const char *key_file = invocation_value(invocation, "sign");
    if (key_file && !(key = secret_key_load(key_file, err)))
        return false;
    if (!read_policy(&policy, invocation, err) || !read_labels(invocation, &labels, err))
        return false;
    if (invocation_has(invocation, "fresh-home"))
        string_replace(&policy.state, NULL);
    if (!policy.target) {
        error_store(err, ERROR_USAGE, "there is no command to run");
        return error_advise(err, "Put it after --, or give a --policy that has a \"target\".");
    }
    AUTO_FREE char *current = getcwd(NULL, 0);
    if (invocation_has(invocation, "lasting")
        && !policy_check_lasting(&policy, current ? current : "/", err))
        return false;

    struct session_options options = {
        .speaks_mcp = speaks_mcp,
        .quiet = invocation_has(invocation, "quiet"),
        .trace_file = invocation_value(invocation, "trace"),
        .trace_folder = invocation_value(invocation, "trace-dir"),
        .keep_folder = invocation_value(invocation, "keep-workspace"),
        .signing_key = key,
        .labels = &labels,
        .policy = &policy,
        .package = &package,
    };
    struct package_options fetching = { invocation_has(invocation, "refresh"),
                                        options.trace_folder };
    return package_prepare(&package, &policy, fetching, err)
        && session_run(&options, &invocation->status, err);
}

static bool run_server(struct invocation *invocation, struct error *err)
{
    return confine(invocation, true, err);
}

static bool run_program(struct invocation *invocation, struct error *err)
{
    return confine(invocation, false, err);
}

const struct command run_command = {
    .name = "run",
    .usage = "[OPTIONS] -- COMMAND...",
    .description = "Stands in for a stdio MCP server. It runs the server confined, lets through\n"
                   "only what the policy allows, and records a trace. It exits with the server's\n"
                   "status, or with 125 if bellglass itself fails.",
    .example = "bellglass run --allow-tool list_directory --allow-tool read_text_file \\\n"
               "      -- npx -y @modelcontextprotocol/server-filesystem .",
    .flags = run_flags,
    .more_flags = policy_flag,
    .takes_command = true,
    .stands_in = true,
    .run = run_server,
};

const struct command exec_command = {
    .name = "exec",
    .usage = "[OPTIONS] -- COMMAND...",
    .description = "Runs any command in the sandbox of `run`, with the same trace. Its stdin and\n"
                   "stdout are plain pipes, and are not recorded.",
    .example = "bellglass exec --write build -- make",
    .flags = run_flags,
    .more_flags = policy_flag,
    .takes_command = true,
    .stands_in = true,
    .run = run_program,
};
