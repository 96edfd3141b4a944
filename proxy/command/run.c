/* `run` and `exec`: the same sandbox and trace, with and without the proxy for MCP. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/policy/lasting.h"
#include "common/policy/run_flags.h"
#include "common/sandbox/bridge.h"
#include "common/sandbox/launch.h"
#include "common/utf8.h"
#include "proxy/command/commands.h"
#include "proxy/session/session.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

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

/* The descriptor is moved out of the way, and no program that bellglass starts inherits it. */
static bool take_bridge_channel(struct policy *policy, const char *text, struct error *err)
{
    int64_t fd;
    int type = 0;
    if (span_to_count(span_of(text), &fd) && fd > STDERR_FILENO && fd <= INT_MAX
        && getsockopt((int)fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) }) == 0
        && type == SOCK_SEQPACKET
        && (policy->bridge_channel = fcntl((int)fd, F_DUPFD_CLOEXEC, LAUNCH_FD_BRIDGE + 1)) >= 0)
        return close((int)fd) == 0;
    error_store(err, ERROR_USAGE, "--bridge: %s is not the descriptor of a packet socket", text);
    return error_advise(err, "`bellglass lift` passes this flag for you.");
}

static bool read_exec_flags(struct policy *policy, const struct invocation *invocation,
                            struct error *err)
{
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *given = &invocation->flags[i];
        if (strcmp(given->flag->name, "omit") != 0)
            continue;
        AUTO_FREE char *parent = path_parent(given->value);
        AUTO_FREE char *folder = disk_real_path(parent);
        if (folder)
            list_take(&policy->omitted, path_join(folder, path_name(given->value)));
    }
    policy->mcp_config = invocation_value(invocation, "mcp-config");
    const char *channel = invocation_value(invocation, "bridge");
    return !channel || take_bridge_channel(policy, channel, err);
}

static bool read_policy(struct policy *policy, struct invocation *invocation, struct error *err)
{
    const char *patch = invocation_value(invocation, "patch");
    if (patch && !(path_is_folder(patch) && (policy->patch = disk_real_path(patch)))) {
        error_store(err, ERROR_USAGE, "--patch: %s is no folder", patch);
        return error_advise(err, "Name a folder that is laid out as the workspace is.");
    }
    policy->builds_target = patch;
    policy->untrusted = invocation_has(invocation, "untrusted");
    return read_exec_flags(policy, invocation, err)
        && policy_add_invocation(policy, invocation, err);
}

static bool confine(struct invocation *invocation, bool speaks_mcp, struct error *err)
{
    AUTO(policy_free) struct policy policy;
    AUTO(list_free) struct list labels = { 0 };
    AUTO(package_free) struct package package = { 0 };
    AUTO(secret_key_free) struct secret_key *key = NULL;
    policy_init(&policy);
    const char *key_file = invocation_value(invocation, "sign");
    bool has_password = getenv(KEY_PASSWORD_VARIABLE); /* Loading removes it, for any fetch too. */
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
    AUTO_FREE char *current = disk_current_folder();
    if (invocation_has(invocation, "lasting")
        && !policy_check_lasting(&policy, current ? current : "/", err))
        return false;

    if (speaks_mcp && isatty(STDIN_FILENO))
        fputs(
            "bellglass: `run` waits for an MCP client's messages, until Ctrl-D. To try the server "
            "by hand, use `bellglass call`.\n",
            stderr);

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
    struct package_options fetching = { invocation_has(invocation, "refresh"), options.trace_folder,
                                        key && !has_password ? key->path : NULL };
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
    .description =
        "Stand in for a stdio MCP server: run it confined, let through\n"
        "only what the policy allows, and record a trace. A client starts this command in\n"
        "place of the server's own. To try a server by hand, use `bellglass call`.\n"
        "Whatever is not granted is denied. Repeat an option to grant more.\n"
        "Exits with the server's status, or with 125 if bellglass itself fails.",
    .example = "bellglass run --allow-tool list_directory --allow-tool read_text_file \\\n"
               "      -- npx -y @modelcontextprotocol/server-filesystem .",
    .flags = run_flags,
    .more_flags = policy_flag,
    .takes_command = true,
    .stands_in = true,
    .run = run_server,
};

static const struct flag exec_flags[] = {
    { "omit", "PATH", "Leave PATH out of the workspace's copy; a link, and not what it leads to",
      0 },
    { "mcp-config", "FILE", "For `lift`: show FILE at " BRIDGE_CONFIG, 0 },
    { "bridge", "FD", "For `lift`: hand a listener on the sandbox's loopback to this socket", 0 },
    { 0 },
};

const struct command exec_command = {
    .name = "exec",
    .usage = "[OPTIONS] -- COMMAND...",
    .description = "Run any command in the sandbox of `run`, with the same trace. Its stdin and\n"
                   "stdout are plain pipes, and are not recorded.\n"
                   "Exits with the command's status, or with 125 if bellglass itself fails.",
    .example = "bellglass exec --write build -- make",
    .flags = exec_flags,
    .more_flags = run_any_flag,
    .takes_command = true,
    .stands_in = true,
    .run = run_program,
};
