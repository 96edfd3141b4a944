/* Each turns off its own approvals and sandbox: nobody is there to ask, and it is confined. */
#include "replay/setup/presets.h"

#include "common/memory.h"
#include "common/sandbox/bridge.h"

static void name_for_claude(struct policy *policy, const struct list *servers)
{
    (void)servers;
    list_add(&policy->target_args, "--mcp-config=" BRIDGE_CONFIG);
}

/* The values are TOML. An interfaceId needs no quoting there. */
static void name_for_codex(struct policy *policy, const struct list *servers)
{
    for (size_t i = 0; i < servers->count; i++) {
        list_add(&policy->target_args, "--config");
        list_take(&policy->target_args,
                  string_format("mcp_servers.%s={command=\"" BRIDGE_PROGRAM
                                "\",args=[\"" BRIDGE_COMMAND "\",\"%s\"],required=true}",
                                servers->items[i], servers->items[i]));
    }
}

static void name_for_opencode(struct policy *policy, const struct list *servers)
{
    AUTO(buffer_free) struct buffer variable = { 0 };
    buffer_append_string(&variable, "OPENCODE_CONFIG_CONTENT=");
    struct json_writer writer = { .out = &variable };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "permission", "allow");
    json_put_string(&writer, "share", "disabled");
    json_open_object(&writer, "mcp");
    for (size_t i = 0; i < servers->count; i++) {
        json_open_object(&writer, servers->items[i]);
        json_put_string(&writer, "type", "local");
        json_open_array(&writer, "command");
        json_put_string(&writer, NULL, BRIDGE_PROGRAM);
        json_put_string(&writer, NULL, BRIDGE_COMMAND);
        json_put_string(&writer, NULL, servers->items[i]);
        json_close_array(&writer);
        json_close_object(&writer);
    }
    json_close_object(&writer);
    json_close_object(&writer);
    list_add(&policy->environment, buffer_string(&variable));
}

const struct preset presets[] = {
    {
        "claude-code",
        "claude",
        (const char *const[]){ "--print", "--strict-mcp-config", "--dangerously-skip-permissions",
                               NULL },
        /* Without IS_SANDBOX, it refuses the last flag to a user that looks like root. */
        "{\"hosts\": [\"api.anthropic.com:443\"],"
        " \"secretKeys\": [\"ANTHROPIC_API_KEY\", \"CLAUDE_CODE_OAUTH_TOKEN\"],"
        " \"environmentKeys\": [\"IS_SANDBOX=1\", \"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1\"]}",
        name_for_claude,
    },
    {
        "codex",
        "codex",
        (const char *const[]){ "exec", "--skip-git-repo-check",
                               "--dangerously-bypass-approvals-and-sandbox", "--config",
                               "analytics.enabled=false", NULL },
        "{\"hosts\": [\"api.openai.com:443\"], \"secretKeys\": [\"CODEX_API_KEY\"]}",
        name_for_codex,
    },
    {
        "opencode",
        "opencode",
        (const char *const[]){ "run", NULL },
        /* It serves many providers, so the host and the key are the evaluation's to name. */
        "{\"environmentKeys\": [\"OPENCODE_DISABLE_AUTOUPDATE=1\","
        " \"OPENCODE_DISABLE_MODELS_FETCH=1\", \"OPENCODE_DISABLE_LSP_DOWNLOAD=1\"]}",
        name_for_opencode,
    },
    { 0 },
};
