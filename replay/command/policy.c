/* `policy` checks policies, learns one from traces, or pins its tools. */
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/policy/run_flags.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/learn/learn.h"
#include "replay/output.h"
#include "replay/policy/pin.h"
#include "replay/policy/places.h"
#include "replay/wrap/backlink.h"
#include "replay/wrap/stage.h"

static bool check_one(const char *reference, const char *folder, struct invocation *invocation,
                      struct error *err)
{
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    size_t before = invocation->defects.total;
    if (!policy_add_reference(&policy, reference, folder, &invocation->defects, err))
        return false;
    if (invocation->defects.total > before || invocation_has(invocation, "json"))
        return true;
    AUTO(buffer_free) struct buffer out = { 0 };
    output_append_toned(&out, TONE_GOOD, "sound");
    buffer_append_string(&out, ": ");
    text_append_safe(&out, span_of(reference));
    buffer_append_string(&out, policy.tool_count ? "\n" : ", but it allows no tool\n");
    output_text(&out);
    return true;
}

static bool check(struct invocation *invocation, const struct list *files, struct error *err)
{
    AUTO_FREE char *folder = disk_current_folder();
    for (size_t i = 0; i < files->count; i++)
        if (!check_one(files->items[i], folder ? folder : "/", invocation, err))
            return false;
    if (!defects_none(&invocation->defects, err))
        return false;
    if (invocation_has(invocation, "json")) {
        AUTO(buffer_free) struct buffer out = { 0 };
        struct json_writer json = { .out = &out };
        json_open_object(&json, NULL);
        json_put_boolean(&json, "ok", true);
        json_put_list(&json, "policies", files);
        json_close_object(&json);
        output_json(&json);
    }
    return true;
}

/* A wrapped server's command and variables are in its client's config, and not in its policy. */
static bool start_as_client(const char *file, const struct policy *policy, struct list *arguments,
                            struct stage_visit *visit, struct error *err)
{
    AUTO(client_config_free) struct client_config config = { 0 };
    AUTO(stage_free) struct stage stage = { 0 };
    const struct entry *entry = backlink_find(file, &config, err);
    AUTO_FREE char *spare =
        places_of_server(policy->interface_id ? policy->interface_id : "_", "work");
    if (!entry || !stage_read(&stage, &config, entry, spare, err)
        || (strcmp(stage.folder, spare) == 0 && !io_make_folders(spare, err)))
        return false;
    for (size_t i = 0; i < stage.flags.count; i++)
        list_add(arguments, stage.flags.items[i]);
    stage_add_command(&stage, arguments);
    return stage_enter(&stage, visit, err);
}

static bool pin(struct invocation *invocation, const struct list *files, struct error *err)
{
    if (files->count > 1 || !path_is_file(files->items[0])) {
        error_store(err, ERROR_USAGE, "policy pin needs one policy file that exists");
        return error_advise(err, "To pin a shipped policy, write a file that \"extends\" it.");
    }
    AUTO_FREE char *folder = disk_current_folder();
    AUTO_FREE char *file = path_join(folder ? folder : ".", files->items[0]);
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    if (!policy_add_reference(&policy, file, folder ? folder : "/", &invocation->defects, err)
        || !defects_none(&invocation->defects, err))
        return false;

    AUTO(list_free) struct list arguments = { 0 };
    list_take(&arguments, string_format("--policy=%s", file));
    list_add(&arguments, "--list-only");
    list_add(&arguments, "--disposable");
    list_add(&arguments, "--quiet");
    run_pass_on(invocation, &arguments);
    AUTO(stage_leave) struct stage_visit visit = { 0 };
    AUTO_FREE char *origin =
        policy.target || invocation->command.count ? NULL : backlink_read(file);
    if (origin && !start_as_client(file, &policy, &arguments, &visit, err))
        return false;
    struct pin_request request = { origin ? file : files->items[0], &policy, &arguments,
                                   invocation_has(invocation, "update"),
                                   invocation_has(invocation, "json") };
    bool differs = false;
    bool done = policy_pin(&request, &differs, err);
    invocation->status = differs ? EXIT_GATE_FAILED : EXIT_DONE;
    return done;
}

static bool run_policy(struct invocation *invocation, struct error *err)
{
    AUTO(list_free) struct list files = { 0 };
    for (size_t i = 1; i < invocation->operands.count; i++)
        list_add(&files, invocation->operands.items[i]);
    const char *action = flags_operand_or(invocation, "");
    if (files.count > 0 && strcmp(action, "learn") == 0)
        return policy_learn(invocation, &files, err);

    for (size_t i = 0; i < invocation->flag_count; i++)
        if (strcmp(invocation->flags[i].flag->name, "policy") == 0)
            list_unite(&files, invocation->flags[i].value);
    if (files.count > 0 && strcmp(action, "check") == 0)
        return check(invocation, &files, err);
    if (files.count > 0 && strcmp(action, "pin") == 0)
        return pin(invocation, &files, err);
    error_store(err, ERROR_USAGE,
                "policy needs `check` or `pin` and a policy, or `learn` and a trace");
    return command_advise_help(&policy_command, err);
}

static const struct flag flags[] = {
    { "update", NULL, "pin: accept the tools that have changed", 0 },
    { "output", "FILE", "learn: write the draft to a new file", 'o' },
    { "json", NULL, "Print JSON", 0 },
    { 0 },
};

const struct command policy_command = {
    .name = "policy",
    .usage = "check [OPTIONS] POLICY...\nlearn [OPTIONS] TRACE|DIR...\n"
             "pin [OPTIONS] FILE [-- COMMAND...]",
    .description =
        "`check` lists every defect of each policy, and exits 10 if there is one.\n\n"
        "`learn` drafts the smallest policy under which the traces' calls still work. What was\n"
        "refused becomes a comment. Traces hold no variable's value: give those with --env or\n"
        "--policy.\n\n"
        "`pin` starts the server, with the options of `run`, and writes a digest of each allowed\n"
        "tool's definition into FILE. From then on, a tool that changes is hidden and refused.\n"
        "If one has changed, `pin` shows how and exits 1; with --update, it accepts the change.",
    .example = "bellglass policy learn latest -o notes.json\n  bellglass policy pin notes.json",
    .flags = flags,
    .more_flags = run_any_flag,
    .max_operands = SIZE_MAX,
    .takes_command = true,
    .run = run_policy,
};
