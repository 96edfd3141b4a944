/* `call` lists or calls a server's tools through `run`. */
#include "replay/calls/call.h"
#include "common/policy/policy.h"
#include "common/policy/run_flags.h"
#include "common/text.h"
#include "replay/client/client.h"
#include "replay/command/commands.h"
#include "replay/output.h"
#include "replay/show/entry.h"

#include <stdio.h>

#define NAME_WIDTH ((size_t)26)

/* An operand: TOOL or TOOL=JSON. */
struct wanted_call {
    struct span tool;
    const struct json *arguments; /* NULL where they are no JSON. */
};

static struct wanted_call read_operand(struct json_reader *reader, const char *operand)
{
    const char *equals = strchrnul(operand, '=');
    return (struct wanted_call){ { operand, (size_t)(equals - operand) },
                                 json_parse(reader, span_of(*equals ? equals + 1 : "{}")) };
}

static bool check_operands(const struct list *operands, struct error *err)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    for (size_t i = 0; i < operands->count; i++) {
        struct wanted_call call = read_operand(&reader, operands->items[i]);
        if (call.tool.size > 0 && json_is(call.arguments, JSON_OBJECT))
            continue;
        const char *cause =
            call.arguments ? "it needs a name and an object" : json_flaw_cause(reader.flaw);
        error_store(err, ERROR_USAGE, "cannot read the call %.200s: %s", operands->items[i], cause);
        return error_advise(err,
                            "Write TOOL alone, or 'TOOL={\"name\": \"value\"}' in single "
                            "quotes.");
    }
    return true;
}

/* `run` would find the same defects, but could only report them as its own failure. */
static bool check_policy(struct invocation *invocation, struct error *err)
{
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    if (!policy_add_invocation(&policy, invocation, err))
        return false;
    if (policy.target)
        return true;
    error_store(err, ERROR_USAGE, "call needs a server");
    return error_advise(err, "Put its command after --, or name a policy with a \"target\".");
}

static void print_tool(void *context, const struct json *tool)
{
    const bool *as_json = context;
    AUTO(buffer_free) struct buffer out = { 0 };
    if (*as_json) {
        struct json_writer writer = { .out = &out };
        json_put_value(&writer, NULL, tool);
        output_json(&writer);
    } else {
        output_append_column(&out, json_member(tool, "name"), NAME_WIDTH);
        output_append_value(&out, json_member(tool, "description"), ENTRY_BRIEF);
        buffer_append_byte(&out, '\n');
        output_text(&out);
    }
    fflush(stdout);
}

static void print_text(struct span tool, enum outcome outcome, const struct json *reply)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    AUTO(buffer_free) struct buffer answer = { 0 };
    text_append_safe(&out, tool);
    buffer_append_string(&out, ": ");
    output_append_toned(&out, outcome_tone(outcome), outcome_name(outcome));
    buffer_append_byte(&out, '\n');
    answer_append_summary(reply, &answer);
    output_append_indented(&out, "  ", buffer_span(&answer));
    output_text(&out);
}

static void print_json(struct span tool, enum outcome outcome, const struct json *reply)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_text(&writer, "tool", tool);
    json_put_string(&writer, "outcome", outcome_name(outcome));
    json_put_value(&writer, "response", reply);
    json_close_object(&writer);
    output_json(&writer);
}

static void make_calls(struct client *client, struct invocation *invocation, bool as_json)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    for (size_t i = 0; i < invocation->operands.count; i++) {
        struct wanted_call call = read_operand(&reader, invocation->operands.items[i]);
        const struct json *reply = client_call_tool(client, call.tool, call.arguments);
        enum outcome outcome = client_outcome(reply);
        (as_json ? print_json : print_text)(call.tool, outcome, reply);
        fflush(stdout);
        if (outcome != OUTCOME_OK)
            invocation->status = EXIT_GATE_FAILED;
    }
}

static bool run_call(struct invocation *invocation, struct error *err)
{
    if (!check_operands(&invocation->operands, err) || !check_policy(invocation, err))
        return false;
    AUTO(list_free) struct list arguments = { 0 };
    run_pass_on(invocation, &arguments);

    bool as_json = invocation_has(invocation, "json");
    struct client client = { .arguments = &arguments };
    bool done = client_start(&client, err);
    if (done && invocation->operands.count == 0)
        done = client_list_tools(&client, print_tool, &as_json, err);
    else if (done)
        make_calls(&client, invocation, as_json);
    if (client_finish(&client) != EXIT_OWN_FAILURE || !done)
        return done;
    error_store(err, ERROR_HOST, "`bellglass run` failed, so the trace may not be whole");
    return error_advise(err, "The cause is on stderr.");
}

static const struct flag flags[] = {
    { "json", NULL, "Print a line of JSON for each call or tool", 0 },
    { 0 },
};

const struct command call_command = {
    .name = "call",
    .usage = "[OPTIONS] [TOOL[=JSON]]... -- COMMAND...",
    .description =
        "Start a server as `bellglass run` does, call its tools in order, and print "
        "the answers.\nWith no TOOL, list the tools that the policy allows. Naming a tool does not "
        "allow it.\nExits 0 if every call was answered ok, 1 if not, and 12 if the server could "
        "not start.",
    .example = "bellglass call --allow-tool list_directory 'list_directory={\"path\": \".\"}' \\\n"
               "      -- node server.js .",
    .flags = flags,
    .more_flags = run_any_flag,
    .max_operands = SIZE_MAX,
    .takes_command = true,
    .run = run_call,
};
