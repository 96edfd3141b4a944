#include "common/policy/keys.h"

#include "common/disk.h"
#include "common/host.h"
#include "common/memory.h"
#include "common/path.h"

#include <inttypes.h>

static void *field(const struct setting *setting)
{
    return policy_field(setting->policy, setting->key);
}

static bool check_filled(const struct setting *setting, struct error *err)
{
    if (setting->text[0])
        return true;
    error_store(err, ERROR_USAGE, "%s cannot take an empty value", setting->key->name);
    return error_advise(err, "Fill it in, or leave it out.");
}

/* `choices` are separated by ", ". */
static bool check_choice(const struct setting *setting, const char *choices, struct error *err)
{
    struct span choice;
    for (struct span rest = span_of(choices); span_split(&rest, ',', &choice);
         rest = span_skip(rest, 1))
        if (span_is(choice, setting->text))
            return true;
    error_store(err, ERROR_USAGE, "%s cannot be \"%s\"", setting->key->name, setting->text);
    return error_advise(err, "Choose from: %s.", choices);
}

static bool set_nothing(const struct setting *setting, struct error *err)
{
    (void)setting, (void)err;
    return true;
}

static bool set_kind(const struct setting *setting, struct error *err)
{
    return check_choice(setting, "mcp", err);
}

static bool set_text(const struct setting *setting, struct error *err)
{
    string_replace(field(setting), string_copy(setting->text));
    return check_filled(setting, err);
}

/* A bare name is a file beside the policy if there is one, and otherwise a program on PATH. */
static bool set_target(const struct setting *setting, struct error *err)
{
    if (!check_filled(setting, err))
        return false;
    if (strstr(setting->text, "://")) {
        error_store(err, ERROR_USAGE, "servers reached by URL are not supported yet");
        return error_advise(err, "Name a program that speaks MCP over stdio.");
    }
    AUTO_FREE char *path = path_expand(setting->folder, setting->text);
    bool is_path = strchr(setting->text, '/'), exists = path_is_file(path);
    if (is_path && !exists && !setting->policy->builds_target) {
        error_store(err, ERROR_USAGE, "the target %s does not exist", path);
        return error_advise(err, "A relative path starts at %s.", setting->folder);
    }
    string_replace(&setting->policy->target,
                   is_path || exists ? take_string(&path) : string_copy(setting->text));
    return true;
}

static bool add_argument(const struct setting *setting, struct error *err)
{
    (void)err;
    list_add(field(setting), setting->text);
    return true;
}

static bool add_name(const struct setting *setting, struct error *err)
{
    list_add(field(setting), setting->text);
    return check_filled(setting, err);
}

static bool add_tool(const struct setting *setting, struct error *err)
{
    policy_add_tool(setting->policy,
                    (struct tool_rule){ .pattern = string_copy(setting->text),
                                        .max_elapsed_ms = POLICY_UNSET,
                                        .max_calls = POLICY_UNSET });
    return check_filled(setting, err);
}

static bool add_feature(const struct setting *setting, struct error *err)
{
    return check_choice(setting, "sampling, elicitation, roots", err) && add_name(setting, err);
}

static bool add_variable(const struct setting *setting, struct error *err)
{
    struct span name = { setting->text, strcspn(setting->text, "=") };
    if (name.size == 0 || span_has(name, '*') || span_has(name, ' ') || span_has(name, '$')) {
        error_store(err, ERROR_USAGE, "\"%.*s\" is not the name of a variable", (int)name.size,
                    name.data);
        return error_advise(err, "Write NAME to pass your own value on, or NAME=VALUE.");
    }
    list_add(&setting->policy->environment, setting->text);
    return true;
}

static bool add_secret(const struct setting *setting, struct error *err)
{
    AUTO_FREE char *name = span_copy((struct span){ setting->text, strcspn(setting->text, "=") });
    list_add(field(setting), name);
    return add_variable(setting, err);
}

static bool add_fake_secret(const struct setting *setting, struct error *err)
{
    if (!strpbrk(setting->text, "=* $"))
        return add_name(setting, err);
    error_store(err, ERROR_USAGE, "a fake secret takes only the name of a variable");
    return error_advise(err, "Write it like SLACK_BOT_TOKEN. Its value is made up for each run.");
}

bool policy_number(const char *text, const char *what, int64_t min, int64_t max, int64_t *number,
                   struct error *err)
{
    if (span_to_count(span_of(text), number) && *number >= min && *number <= max)
        return true;
    error_store(err, ERROR_USAGE, "%s cannot be %s", what, text[0] ? text : "empty");
    return error_advise(err, "Give a whole number from %" PRId64 " to %" PRId64 ".", min, max);
}

static bool set_milliseconds(const struct setting *setting, struct error *err)
{
    return policy_number(setting->text, setting->key->name, 1, POLICY_MS_MAX, field(setting), err);
}

static bool set_switch(const struct setting *setting, struct error *err)
{
    (void)err;
    *(bool *)field(setting) = !setting->text || strcmp(setting->text, "true") == 0;
    return true;
}

static void note_spelling(const struct setting *setting, const char *real)
{
    AUTO_FREE char *spelled = path_expand(setting->folder, setting->text);
    if (strcmp(spelled, real) != 0)
        list_add(&setting->policy->spellings, spelled);
}

static char *existing_path(const struct setting *setting, struct error *err)
{
    if (!check_filled(setting, err))
        return NULL;
    AUTO_FREE char *path = path_expand(setting->folder, setting->text);
    char *real = disk_real_path(path);
    if (!real) {
        error_store_errno(err, "cannot find the %s path %s", setting->key->name, path);
        error_store_recovery(err, "Create it or correct it. A relative path starts at %s.",
                             setting->folder);
        return NULL;
    }
    note_spelling(setting, real);
    return real;
}

static bool set_workspace(const struct setting *setting, struct error *err)
{
    AUTO_FREE char *path = existing_path(setting, err);
    if (!path)
        return false;
    if (!path_is_folder(path)) {
        error_store(err, ERROR_USAGE, "the workspace %s is not a folder", path);
        return error_advise(err, "Name a folder. To grant one file, use read or write.");
    }
    string_replace(&setting->policy->workspace, take_string(&path));
    setting->policy->no_workspace = false;
    return true;
}

static bool add_path(const struct setting *setting, struct error *err)
{
    AUTO_FREE char *path = existing_path(setting, err);
    if (path)
        list_add(field(setting), path);
    return path;
}

/* What has a `/` is a path, which need not exist. Anything else is matched against names. */
static bool add_hidden(const struct setting *setting, struct error *err)
{
    if (!strchr(setting->text, '/'))
        return add_name(setting, err);
    AUTO_FREE char *path = path_expand(setting->folder, setting->text);
    AUTO_FREE char *real = path_resolve_existing(path);
    list_add(field(setting), real);
    return true;
}

static bool set_state(const struct setting *setting, struct error *err)
{
    AUTO_FREE char *path = path_expand(setting->folder, setting->text);
    string_replace(field(setting), path_resolve_existing(path));
    note_spelling(setting, setting->policy->state);
    return check_filled(setting, err);
}

static bool add_host(const struct setting *setting, struct error *err)
{
    struct host_rule rule;
    if (host_rule_parse(setting->text, &rule))
        return add_name(setting, err);
    error_store(err, ERROR_USAGE, "\"%s\" is not a host and port", setting->text);
    return error_advise(err,
                        "Write it like api.example.com:443, *.example.com:443, "
                        "127.0.0.1:5432 or [::1]:8080.");
}

static bool set_limit(const struct setting *setting, struct error *err)
{
    struct span name = { setting->text, strcspn(setting->text, "=") };
    const char *value = setting->text + name.size;
    return policy_set_limit(setting->policy, name, *value ? value + 1 : value, err);
}

static bool set_tracer(const struct setting *setting, struct error *err)
{
    return check_choice(setting, "seccomp, bpf, none", err) && set_text(setting, err);
}

#define FIELD(name) offsetof(struct policy, name)

/* clang-format off */
const struct policy_key policy_keys[] = {
    { "$schema", KEY_IGNORED, 0, set_nothing, { 0 } },
    { "kind", KEY_IGNORED, 0, set_kind, { 0 } },
    { "extends", KEY_EXTENDS, 0, set_nothing,
      { "policy", "POLICY", "Start from a policy file, or a shipped policy by name", 0 } },
    { "interfaceId", KEY_TEXT, FIELD(interface_id), set_text, { 0 } },
    { "target", KEY_TEXT, FIELD(target), set_target, { 0 } },
    { "targetArgs", KEY_LIST, FIELD(target_args), add_argument, { 0 } },
    { "tools", KEY_TOOLS, 0, add_tool,
      { "allow-tool", "NAME", "Allow a tool; * matches any text", 0 } },
    { "listOnly", KEY_SWITCH, FIELD(list_only), set_switch,
      { "list-only", NULL, "List tools whatever their pins, and refuse every call", 0 } },
    { "resources", KEY_LIST, FIELD(resources), add_name,
      { "allow-resource", "URI", "Allow resources; * matches any text", 0 } },
    { "prompts", KEY_LIST, FIELD(prompts), add_name,
      { "allow-prompt", "NAME", "Allow a prompt; * matches any text", 0 } },
    { "clientFeatures", KEY_LIST, FIELD(client_features), add_feature,
      { "allow-feature", "sampling|elicitation|roots", "Let the server ask this of the client", 0 } },
    { "methods", KEY_LIST, FIELD(methods), add_name,
      { "allow-method", "NAME", "Let an extension method through", 0 } },
    { "environmentKeys", KEY_LIST, FIELD(environment), add_variable,
      { "env", "NAME[=VALUE]", "Give the server a variable", 0 } },
    { "secretKeys", KEY_LIST, FIELD(secret_keys), add_secret,
      { "secret", "NAME", "Give the server a variable, and mask its value in the trace", 0 } },
    { "maxElapsedMs", KEY_NUMBER, FIELD(max_elapsed_ms), set_milliseconds,
      { "max-elapsed-ms", "N", "Bound each request (30000)", 0 } },
    { "maxStartupMs", KEY_NUMBER, FIELD(max_startup_ms), set_milliseconds,
      { "max-startup-ms", "N", "Bound the server's first reply (120000)", 0 } },
    { "maxWaitMs", KEY_NUMBER, FIELD(max_wait_ms), set_milliseconds,
      { "max-wait-ms", "N", "Bound a request's waits for the client (600000)", 0 } },
    { "maxSessionMs", KEY_NUMBER, FIELD(max_session_ms), set_milliseconds,
      { "max-session-ms", "N", "Bound the whole run", 0 } },
    { "workspace", KEY_TEXT, FIELD(workspace), set_workspace,
      { "workspace", "DIR", "Work in a disposable copy of DIR (the current folder)", 0 } },
    { "noWorkspace", KEY_SWITCH, FIELD(no_workspace), set_switch,
      { "no-workspace", NULL, "Work in an empty folder", 0 } },
    { "copyWorkspace", KEY_SWITCH, FIELD(copy_workspace), set_switch,
      { "copy-workspace", NULL, "Make a full copy at start, not an overlay", 0 } },
    { "read", KEY_LIST, FIELD(read), add_path,
      { "read", "PATH", "Let the server read a real path", 0 } },
    { "write", KEY_LIST, FIELD(write), add_path,
      { "write", "PATH", "Let the server change a real path", 0 } },
    { "hide", KEY_LIST, FIELD(hide), add_hidden,
      { "hide", "PATTERN", "Hide a path, or files by name, beside .env and its like", 0 } },
    { "state", KEY_TEXT, FIELD(state), set_state,
      { "state", "DIR", "Keep the server's private HOME in DIR", 0 } },
    { "disposable", KEY_SWITCH, FIELD(disposable), set_switch,
      { "disposable", NULL, "Make the write and state paths disposable copies too", 0 } },
    { "hosts", KEY_LIST, FIELD(hosts), add_host,
      { "allow-host", "HOST:PORT", "Let the server connect to a host", 0 } },
    { "limits", KEY_LIMITS, 0, set_limit,
      { "limit", "LIMIT=N",
        "Set memoryMiB, processes, diskMiB, messageMiB, traceMiB or hideEntries", 0 } },
    { "tracer", KEY_TEXT, FIELD(tracer), set_tracer,
      { "tracer", "seccomp|bpf|none", "How syscalls are recorded (seccomp)", 0 } },
    { "decoys", KEY_SWITCH, FIELD(decoys), set_switch,
      { "decoys", NULL, "Plant fake credentials, and record who looks for them", 0 } },
    { "fakeSecrets", KEY_LIST, FIELD(fake_secrets), add_fake_secret,
      { "fake-secret", "NAME", "Give the server this variable too, with a decoy for its value", 0 } },
    { 0 },
};
/* clang-format on */
