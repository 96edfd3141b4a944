#include "replay/setup/harness.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/bridge.h"

#define TIMEOUT_MS_USUAL 600000
#define WORDS_MAX ((size_t)1000)

#define PROMPT "{prompt}"
#define MCP_CONFIG "{mcpConfig}"

static bool is_shell(const char *word)
{
    static const char *const shells[] = { "sh", "bash", "dash", "zsh", "ksh", "fish" };
    for (size_t i = 0; i < COUNT(shells); i++)
        if (strcmp(path_name(word), shells[i]) == 0)
            return true;
    return false;
}

/* Whether the word after these would be a shell's script, as in `bash -lc WORD`. */
static bool awaits_script(const struct list *words)
{
    bool has_c = false;
    size_t count = words->count;
    for (; count > 0 && words->items[count - 1][0] == '-'; count--)
        has_c |= words->items[count - 1][1] != '-' && strchr(words->items[count - 1], 'c');
    return has_c && count > 0 && is_shell(words->items[count - 1]);
}

/* The prompt is a whole argument or a flag's value, so that nothing can read it as code. */
static bool holds_prompt_safely(const char *word)
{
    const char *equals = word[0] == '-' ? word + strcspn(word, "= ") : "";
    return strcmp(word, PROMPT) == 0 || strcmp(equals, "=" PROMPT) == 0;
}

static bool is_unknown_placeholder(const char *word)
{
    size_t letters =
        strspn(word + (word[0] == '{'), "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-");
    return word[0] == '{' && letters > 0 && strcmp(word + 1 + letters, "}") == 0
        && strcmp(word, PROMPT) != 0 && strcmp(word, MCP_CONFIG) != 0;
}

static void read_word(struct harness *harness, struct config *config, const struct json *item)
{
    AUTO_FREE char *word = config_string(config, item, "each word of the harness's command");
    if (!word)
        return;
    bool has_prompt = strstr(word, PROMPT);
    if (harness->words.count == 0 && (!word[0] || word[0] == '{'))
        config_defect(config, item, "Name the program first.", "the harness names no program");
    else if (has_prompt && harness->preset)
        config_defect(config, item, "Leave it out.", "the preset passes the prompt itself");
    else if (has_prompt && (!holds_prompt_safely(word) || awaits_script(&harness->words)))
        config_defect(config, item,
                      "Make it a word of its own. For a shell, write [\"sh\", \"-c\", \"agent "
                      "\\\"$1\\\"\", \"sh\", \"" PROMPT "\"].",
                      PROMPT " would be part of a script or of a longer word");
    else if (is_unknown_placeholder(word))
        config_defect(config, item, "There are " PROMPT " and " MCP_CONFIG ".",
                      "%.64s is no placeholder", word);
    list_add(&harness->words, word);
}

static void read_words(struct harness *harness, struct config *config, const struct json *list,
                       const char *what)
{
    if (!list || !config_expect(config, list, JSON_ARRAY, what))
        return;
    if (json_count(list) > WORDS_MAX)
        config_defect(config, list, "Put the rest in a script.", "%s has more than %zu words", what,
                      WORDS_MAX);
    JSON_EACH (item, json_count(list) <= WORDS_MAX ? list : NULL)
        read_word(harness, config, item);
}

static void read_preset(struct harness *harness, struct config *config, const struct json *name)
{
    AUTO(buffer_free) struct buffer recovery = { 0 };
    for (const struct preset *preset = presets; preset->name; preset++) {
        if (json_text_is(name, preset->name))
            harness->preset = preset;
        buffer_format(&recovery, "%s%s", recovery.size ? ", " : "Choose from: ", preset->name);
    }
    buffer_append_byte(&recovery, '.');
    if (!harness->preset)
        config_defect(config, name, buffer_string(&recovery), "there is no preset %.*s",
                      (int)size_min(name->size, 64), name->data);
}

static void read_command(struct harness *harness, struct config *config, const struct json *source)
{
    const struct json *command = json_member(source, "command");
    const struct json *model = json_member(source, "model");
    const struct preset *preset = harness->preset;
    size_t defects = config->defects->total;
    read_words(harness, config, command, "the harness's \"command\"");
    if (preset && harness->words.count == 0)
        list_add(&harness->words, preset->program);
    for (const char *const *word = preset ? preset->words : NULL; word && *word; word++)
        list_add(&harness->words, *word);
    if (model && preset) {
        list_add(&harness->words, "--model");
        read_word(harness, config, model);
    }
    read_words(harness, config, json_member(source, "args"), "the harness's \"args\"");
    if (json_member(source, "preset"))
        return;
    bool takes_prompt = false;
    for (size_t i = 0; i < harness->words.count; i++)
        takes_prompt |= holds_prompt_safely(harness->words.items[i]);
    if (config->defects->total == defects && !takes_prompt)
        config_defect(config, command ? command : source,
                      "Give a \"preset\", or \"command\": [PROGRAM, \"" PROMPT "\", \"" MCP_CONFIG
                      "\"].",
                      "the harness has no command that takes the " PROMPT);
    if (model)
        config_defect(config, model, "Name the model in \"command\".",
                      "\"model\" is for a harness with a \"preset\"");
}

static void add_policy(struct policy *policy, struct setup *setup, const struct json *source)
{
    struct config *config = &setup->evaluation.config;
    AUTO_FREE char *reference =
        json_is(source, JSON_STRING) ? config_string(config, source, "\"policy\"") : NULL;
    AUTO_FREE char *path = reference ? path_expand(setup->root, reference) : NULL;
    struct error err;
    if (!reference)
        policy_add_object(policy, config, source, setup->root);
    else if (disk_has(path) && !path_is_file(path))
        config_defect(config, source, "Name a JSON file.", "the policy %s is no plain file", path);
    else if (!policy_add_reference(policy, reference, setup->root, config->defects, &err))
        config_defect(config, source, err.recovery, "%s", err.message);
    if (policy->target || policy->workspace || policy->no_workspace)
        config_defect(config, source, "Leave out its target and its workspace.",
                      "the harness is started by its \"command\", and always works in the root");
}

/* What only takes something away needs no trust. */
static void distrust(struct harness *harness, bool has_policy)
{
    struct policy bare;
    policy_init(&bare);
    bare.untrusted = true;
    bare.max_session_ms = harness->policy.max_session_ms;
    list_unite_all(&bare.hide, &harness->policy.hide);
    list_unite_all(&bare.hide, &harness->policy.files);
    policy_free(&harness->policy);
    harness->policy = bare;
    harness->lacks_policy = has_policy;
}

void harness_read(struct harness *harness, struct setup *setup)
{
    static const char *const keys[] = { "preset", "command", "args", "model", "policy", NULL };

    struct config *config = &setup->evaluation.config;
    const struct json *source = json_member(config->root, "harness");
    policy_init(&harness->policy);
    harness->policy.max_session_ms = TIMEOUT_MS_USUAL;
    if (!json_is(source, JSON_OBJECT))
        return;
    config_check_keys(config, source, keys);
    if (json_member(source, "preset"))
        read_preset(harness, config, json_member(source, "preset"));
    read_command(harness, config, source);

    AUTO(config_free) struct config own = { 0 };
    const struct preset *preset = harness->preset;
    if (preset && config_parse(&own, preset->name, span_of(preset->policy), config->defects))
        policy_add_object(&harness->policy, &own, own.root, setup->root);
    const struct json *policy = json_member(source, "policy");
    if (policy)
        add_policy(&harness->policy, setup, policy);
    if (!setup->trusted)
        distrust(harness, policy || preset);
}

/* One pass, so that a prompt's own braces stay as they are. */
static char *fill(const char *word, const char *prompt)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    for (struct span rest = span_of(word); rest.size > 0;) {
        size_t taken = 1;
        if (span_starts_with(rest, PROMPT)) {
            buffer_append_string(&out, prompt);
            taken = strlen(PROMPT);
        } else if (span_starts_with(rest, MCP_CONFIG)) {
            buffer_append_string(&out, BRIDGE_CONFIG);
            taken = strlen(MCP_CONFIG);
        } else {
            buffer_append_byte(&out, rest.data[0]);
        }
        rest = span_skip(rest, taken);
    }
    return string_copy(buffer_string(&out));
}

void harness_aim(struct harness *harness, const char *prompt, const struct list *servers)
{
    struct policy *policy = &harness->policy;
    string_replace(&policy->target, string_copy(harness->words.items[0]));
    list_free(&policy->target_args);
    for (size_t i = 1; i < harness->words.count; i++)
        list_take(&policy->target_args, fill(harness->words.items[i], prompt));
    if (!harness->preset)
        return;
    harness->preset->name_servers(policy, servers);
    list_add(&policy->target_args, "--");
    list_add(&policy->target_args, prompt);
}

void harness_write_config(const struct list *servers, struct buffer *out)
{
    struct json_writer writer = { .out = out };
    json_open_object(&writer, NULL);
    json_open_object(&writer, "mcpServers");
    for (size_t i = 0; i < servers->count; i++) {
        json_open_object(&writer, servers->items[i]);
        json_put_string(&writer, "command", BRIDGE_PROGRAM);
        json_open_array(&writer, "args");
        json_put_string(&writer, NULL, BRIDGE_COMMAND);
        json_put_string(&writer, NULL, servers->items[i]);
        json_close_array(&writer);
        json_close_object(&writer);
    }
    json_close_object(&writer);
    json_close_object(&writer);
    json_end_line(&writer);
}

void harness_free(struct harness *harness)
{
    list_free(&harness->words);
    policy_free(&harness->policy);
}
