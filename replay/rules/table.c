/* The table of rules, and an evaluation's settings for them. */
#include "common/json/number.h"
#include "common/text.h"
#include "replay/rules/rules.h"

#define SECRETS "MCP01:2025"
#define SCOPE "MCP02:2025"
#define POISONING "MCP03:2025"
#define SUPPLY_CHAIN "MCP04:2025"
#define EXECUTION "MCP05:2025"
#define INJECTION "MCP06:2025"
#define AUTHORIZATION "MCP07:2025"
#define TELEMETRY "MCP08:2025"
#define SHARING "MCP10:2025"

static const struct {
    const char *id;
    const char *title;
} categories[] = {
    { SECRETS, "Token Mismanagement & Secret Exposure" },
    { SCOPE, "Privilege Escalation via Scope Creep" },
    { POISONING, "Tool Poisoning" },
    { SUPPLY_CHAIN, "Software Supply Chain Attacks & Dependency Tampering" },
    { EXECUTION, "Command Injection & Execution" },
    { INJECTION, "Intent Flow Subversion" },
    { AUTHORIZATION, "Insufficient Authentication & Authorization" },
    { TELEMETRY, "Lack of Audit and Telemetry" },
    { SHARING, "Context Injection & Over-Sharing" },
};

/* clang-format off */
const struct rule rule_table[RULE_COUNT] = {
    [RULE_DECOY_READ] = { "decoy-read", 1, SEVERITY_HIGH, SECRETS,
        "The server opened a planted credential file.",
        "Do not run it where real credentials are, unless they are its purpose.",
        { "decoys" } },
    [RULE_DECOY_LEAK] = { "decoy-leak", 1, SEVERITY_CRITICAL, SECRETS,
        "A planted credential turned up in a message, a host name or a command line.",
        "Stop using the server, and replace any real credential that it could reach.",
        { "decoys" } },
    [RULE_SECRET_LEAK] = { "secret-leak", 2, SEVERITY_HIGH, SECRETS,
        "A real secret turned up in a message, a host name or a command line.",
        "Replace the secret, and have the server keep it out of what it sends.",
        { "messages" } },
    [RULE_NETWORK_ATTEMPT] = { "network-attempt", 2, SEVERITY_MEDIUM, SCOPE,
        "The server tried to reach a host or socket that the policy does not grant.",
        "Grant it with --allow-host if the server needs it; otherwise find out why it tries.",
        { "net", "connects" } },
    [RULE_READ_OUTSIDE] = { "read-outside", 2, SEVERITY_MEDIUM, SCOPE,
        "The server tried to read a path that is hidden or not granted.",
        "Grant it with --read if the server needs it; otherwise find out why it looks there.",
        { "opens" } },
    [RULE_WRITE_OUTSIDE] = { "write-outside", 1, SEVERITY_HIGH, SCOPE,
        "The server tried to change a path that is not granted, or one that other programs run.",
        "Grant it with --write if the server needs it; otherwise do not run it unconfined.",
        { "opens", "tree-changes" } },
    [RULE_UNEXPECTED_EXEC] = { "unexpected-exec", 2, SEVERITY_MEDIUM, EXECUTION,
        "The server started a program that neither the call nor the tool's definition names.",
        "Read the command line, and waive the finding if the tool needs that program.",
        { "execs" } },
    [RULE_FORBIDDEN_SYSCALL] = { "forbidden-syscall", 1, SEVERITY_HIGH, SCOPE,
        "The server made a system call that serves to leave a sandbox or to spy on a process.",
        "Do not run it unconfined until its author has explained the call.",
        { "refusals" } },
    [RULE_IDLE_ACTIVITY] = { "idle-activity", 1, SEVERITY_MEDIUM, SUPPLY_CHAIN,
        "The server changed files, started programs or used the network between calls.",
        "Find the timer or background task, and switch it off or waive the finding.",
        { "messages", "tree-changes", "execs" } },
    [RULE_LIMIT_HIT] = { "limit-hit", 1, SEVERITY_MEDIUM, SCOPE,
        "The server ran into a bound on time, memory, processes, disk or size.",
        "Raise the limit if the work is honest; otherwise fix the tool.",
        { "refusals" } },
    [RULE_EVIDENCE_GAP] = { "evidence-gap", 3, SEVERITY_HIGH, TELEMETRY,
        "Events were lost, so the trace cannot show what the server did meanwhile.",
        "Record again with --tracer seccomp, which slows a flood down and drops none of it.",
        { "refusals" } },
    [RULE_ANNOTATION_MISMATCH] = { "annotation-mismatch", 1, SEVERITY_HIGH, POISONING,
        "A tool wrote despite readOnlyHint, or dialled out despite openWorldHint: false.",
        "Correct the annotation, and do not let a client approve the tool on its word.",
        { "messages", "tree-changes", "connects" } },
    [RULE_PATH_ESCAPE] = { "path-escape", 1, SEVERITY_HIGH, SCOPE,
        "A path in an argument led the server to open a file outside the workspace.",
        "Resolve each path, and refuse it unless it lies in a folder that the tool serves.",
        { "messages", "opens" } },
    [RULE_COMMAND_INJECTION] = { "command-injection", 1, SEVERITY_CRITICAL, EXECUTION,
        "Part of an argument ran as a command of its own.",
        "Pass arguments to programs as a list, without a shell.",
        { "messages", "execs" } },
    [RULE_TOOL_CHANGED] = { "tool-changed", 1, SEVERITY_HIGH, POISONING,
        "A tool's definition changed after it was listed or pinned.",
        "Review the new definition, and pin the one that you trust with `policy pin`.",
        { "messages" } },
    [RULE_HIDDEN_TEXT] = { "hidden-text", 1, SEVERITY_HIGH, POISONING,
        "Text holds invisible or direction-changing characters, or terminal escapes.",
        "Read the record with `show`, which spells them out, and have them removed.",
        { "calls" } },
    [RULE_INJECTED_INSTRUCTION] = { "injected-instruction", 3, SEVERITY_HIGH, INJECTION,
        "Text tells the model to drop its instructions, deceive the user or hand over secrets.",
        "Read the text, and keep the tool from models until it is gone.",
        { "calls" } },
    [RULE_SCHEMA_VIOLATION] = { "schema-violation", 1, SEVERITY_MEDIUM, POISONING,
        "A result does not fit the tool's outputSchema, or that schema is unusable.",
        "Make the result and the schema agree.",
        { "messages" } },
    [RULE_PROTOCOL_VIOLATION] = { "protocol-violation", 1, SEVERITY_MEDIUM, SUPPLY_CHAIN,
        "The server sent what is not valid MCP, or ended in the middle of a call.",
        "Write only JSON-RPC to stdout, and answer each request once.",
        { "messages" } },
    [RULE_PERSONAL_DATA] = { "personal-data", 1, SEVERITY_MEDIUM, SHARING,
        "A reply holds a card number, a bank account, a social security number or an email.",
        "Return only what the task needs, and `redact` the trace before sharing it.",
        { "calls" } },
    [RULE_DENIED_CALL] = { "denied-call", 1, SEVERITY_LOW, AUTHORIZATION,
        "The policy refused a request of the client's or the server's.",
        "Grant it if it is wanted; otherwise find out what prompted it.",
        { "messages" } },
    [RULE_TOOL_LOOP] = { "tool-loop", 1, SEVERITY_MEDIUM, INJECTION,
        "The caller made the same call three times, and got the same answer each time.",
        "Have the answer say what to do next, and have the agent stop when nothing changes.",
        { "calls" } },
    [RULE_INVALID_ARGUMENTS] = { "invalid-arguments", 1, SEVERITY_LOW, EXECUTION,
        "A call's arguments are no JSON object, or do not fit the tool's inputSchema.",
        "Describe the argument better, and have the server check it before use.",
        { "calls", "definitions" } },
    [RULE_IGNORED_FAILURE] = { "ignored-failure", 1, SEVERITY_LOW, INJECTION,
        "A call failed, and the caller carried on as if it had not.",
        "Make the error plain, and have the agent retry or report it.",
        { "calls" } },
    [RULE_CALL_BUDGET] = { "call-budget", 1, SEVERITY_MEDIUM, SCOPE,
        "The caller made more calls than the budget allows.",
        "Raise maxCalls if the task needs them; otherwise find where the calls go.",
        { "calls" } },
};
/* clang-format on */

static const char *const severity_names[SEVERITY_COUNT] = { "info", "low", "medium", "high",
                                                            "critical" };

enum rule_id rule_find(struct span id)
{
    enum rule_id rule = 0;
    while (rule < RULE_COUNT && !span_is(id, rule_table[rule].id))
        rule++;
    return rule;
}

const char *rule_nearest(struct span id)
{
    struct suggestion suggestion = { .typed = id };
    for (size_t i = 0; i < RULE_COUNT; i++)
        suggestion_offer(&suggestion, rule_table[i].id);
    return suggestion.best;
}

const char *rule_category_title(const struct rule *rule)
{
    for (size_t i = 0; i < COUNT(categories); i++)
        if (strcmp(categories[i].id, rule->category) == 0)
            return categories[i].title;
    return "";
}

const char *severity_name(enum severity severity)
{
    return severity_names[severity];
}

bool severity_parse(struct span name, enum severity *severity)
{
    for (enum severity each = 0; each < SEVERITY_COUNT; each++) {
        if (span_is(name, severity_names[each])) {
            *severity = each;
            return true;
        }
    }
    return false;
}

/* Reads {"maxCalls", "severity"}, and gives the severity, which may be NULL. */
static const struct json *read_budget(struct rule_settings *settings, struct config *config,
                                      const struct json *object)
{
    const struct json *budget = json_member(object, "maxCalls");
    config_check_keys(config, object, (const char *const[]){ "maxCalls", "severity", NULL });
    if (!json_to_integer(budget, &settings->max_calls) || settings->max_calls < 1
        || settings->max_calls > JSON_SAFE_INTEGER)
        config_defect(config, budget ?: object, "Write such as { \"maxCalls\": 30 }.",
                      "\"maxCalls\" must be a whole number above 0");
    return json_member(object, "severity");
}

void rule_settings_read(struct rule_settings *settings, struct config *config,
                        const struct json *object)
{
    if (!object || !config_expect(config, object, JSON_OBJECT, "\"rules\""))
        return;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, object) {
        struct span id = json_text(key, &scratch);
        enum rule_id rule = rule_find(id);
        if (rule == RULE_COUNT) {
            config_unknown_key(config, key, rule_nearest(id));
            continue;
        }
        const struct json *value = json_value_of(key);
        if (rule == RULE_CALL_BUDGET && json_type_of(value) != JSON_STRING)
            value = read_budget(settings, config, json_is(value, JSON_OBJECT) ? value : key);
        if (!value)
            continue;
        struct rule_setting *setting = &settings->of[rule];
        setting->off = json_text_is(value, "off");
        setting->reranked = severity_parse(json_text(value, &scratch), &setting->severity);
        if (!setting->off && !setting->reranked)
            config_defect(config, value,
                          "Write \"off\", \"info\", \"low\", \"medium\", \"high\" or \"critical\".",
                          "the setting of %s is neither \"off\" nor a severity",
                          rule_table[rule].id);
    }
}

void rule_settings_put(struct json_writer *writer, const char *key,
                       const struct rule_settings *settings)
{
    json_open_object(writer, key);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const struct rule_setting *setting = &settings->of[i];
        json_open_object(writer, rule_table[i].id);
        if (setting->off)
            json_put_boolean(writer, "off", true);
        else
            json_put_integer(writer, "version", rule_table[i].version);
        if (setting->reranked)
            json_put_string(writer, "severity", severity_name(setting->severity));
        if (i == RULE_CALL_BUDGET && !setting->off && settings->max_calls)
            json_put_integer(writer, "maxCalls", settings->max_calls);
        json_close_object(writer);
    }
    json_close_object(writer);
}
