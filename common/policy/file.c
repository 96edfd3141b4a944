/* Reads policy files, and what they extend. */
#include "common/disk.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/policy/keys.h"
#include "common/policy/shipped.h"
#include "common/schema/schema.h"
#include "common/text.h"

#include <inttypes.h>

#define EXTENDS_DEPTH_MAX 16
#define FILES_MAX 256
#define ITEMS_MAX 4096
#define ALL_ITEMS_MAX 65536
#define ALL_BYTES_MAX (2 * CONFIG_SIZE_MAX)

/* What a policy and all that it extends have taken so far. A file counts each time it is named. */
struct expense {
    size_t files;
    size_t bytes;
    size_t items;
    size_t *pattern_bytes; /* Shared with the rest of a larger file. */
    bool exceeded;         /* That has been said, and nothing more is extended. */
};

struct source {
    struct policy *policy;
    struct config *config;
    const char *folder;
    const struct source *extended_by;
    struct expense *expense;
};

static void read_object(const struct source *source, const struct json *object);

static void note(const struct source *source, const struct json *at, const struct error *err)
{
    config_defect(source->config, at, err->recovery, "%s", err->message);
}

/* A scalar as a flag would spell it; NULL, with a defect, if it has another type. */
static char *spell(const struct source *source, const struct json *value, enum json_type type,
                   const char *what)
{
    if (type == JSON_STRING)
        return config_string(source->config, value, what);
    if (!config_expect(source->config, value, type, what))
        return NULL;
    int64_t number;
    if (json_to_integer(value, &number))
        return string_format("%" PRId64, number);
    return span_copy(span_head(json_source(value), 64));
}

static void read_scalar(const struct source *source, const struct policy_key *key,
                        const struct json *value, enum json_type type)
{
    bool is_item = key->shape == KEY_LIST || key->shape == KEY_TOOLS;
    AUTO_FREE char *what = string_format("%s\"%s\"", is_item ? "each item of " : "", key->name);
    AUTO_FREE char *text = spell(source, value, type, what);
    struct error err;
    if (text && !key->set(&(struct setting){ source->policy, key, text, source->folder }, &err))
        note(source, value, &err);
}

static int64_t read_bound(const struct source *source, const struct json *rule, const char *name,
                          int64_t min)
{
    const struct json *value = json_member(rule, name);
    AUTO_FREE char *text = value ? spell(source, value, JSON_NUMBER, name) : NULL;
    int64_t bound = POLICY_UNSET;
    struct error err;
    if (text && !policy_number(text, name, min, POLICY_MS_MAX, &bound, &err))
        note(source, value, &err);
    return bound;
}

static struct schema *read_schema(const struct source *source, const struct json *value)
{
    struct schema_options options = { .strict = true,
                                      .refuse_lookalikes = true,
                                      .pattern_bytes = source->expense->pattern_bytes };
    struct schema_defect defect;
    struct schema *schema = value ? schema_compile(value, options, &defect) : NULL;
    if (value && !schema)
        config_defect(source->config, defect.at ? defect.at : value, defect.recovery, "%s",
                      defect.message);
    return schema;
}

static void read_pin(const struct source *source, const struct json *value, struct tool_rule *rule)
{
    AUTO_FREE char *text = value ? config_string(source->config, value, "\"pin\"") : NULL;
    rule->is_pinned = value != NULL;
    if (text && !digest_parse(span_of(text), &rule->pin))
        config_defect(source->config, value, "Remove it, and run `bellglass policy pin`.",
                      "a pin is " DIGEST_PREFIX " and 64 hexadecimal digits");
    if (text && strchr(rule->pattern, '*'))
        config_defect(source->config, value, "Give each tool an entry of its own.",
                      "a pin is for one tool, and not for a pattern");
}

static void read_tool_rule(const struct source *source, const struct json *entry)
{
    static const char *const known[] = { "name",      "maxElapsedMs", "maxCalls",
                                         "arguments", "pin",          NULL };

    config_check_keys(source->config, entry, known);
    struct tool_rule rule = { .max_elapsed_ms = read_bound(source, entry, "maxElapsedMs", 1) };
    rule.max_calls = read_bound(source, entry, "maxCalls", 0);
    const struct json *name = json_member(entry, "name");
    if (!name || json_text_is(name, "")) {
        config_defect(source->config, entry, "Add \"name\": \"TOOL\".", "a tool rule has no name");
        return;
    }
    rule.pattern = config_string(source->config, name, "a tool's \"name\"");
    if (!rule.pattern)
        return;
    rule.arguments = read_schema(source, json_member(entry, "arguments"));
    read_pin(source, json_member(entry, "pin"), &rule);
    policy_add_tool(source->policy, rule);
}

static bool expect_container(const struct source *source, const struct policy_key *key,
                             const struct json *value, enum json_type type)
{
    AUTO_FREE char *what = string_format("\"%s\"", key->name);
    return config_expect(source->config, value, type, what)
        && (json_count(value) <= ITEMS_MAX
            || config_defect(source->config, value, "Use * patterns, or grant a folder.",
                             "%s has more than %d items", what, ITEMS_MAX));
}

static bool afford_items(const struct source *source, const struct json *list)
{
    struct expense *expense = source->expense;
    if ((expense->items += json_count(list)) <= ALL_ITEMS_MAX)
        return true;
    if (!expense->exceeded)
        config_defect(source->config, list, "Use * patterns, or extend fewer policies.",
                      "the lists of a policy and all that it extends have more than %d items",
                      ALL_ITEMS_MAX);
    expense->exceeded = true;
    return false;
}

static void read_list(const struct source *source, const struct policy_key *key,
                      const struct json *list)
{
    if (!expect_container(source, key, list, JSON_ARRAY) || !afford_items(source, list))
        return;
    JSON_EACH (item, list) {
        if (key->shape == KEY_TOOLS && json_is(item, JSON_OBJECT))
            read_tool_rule(source, item);
        else
            read_scalar(source, key, item, JSON_STRING);
    }
}

static void read_limits(const struct source *source, const struct policy_key *key,
                        const struct json *limits)
{
    if (!expect_container(source, key, limits, JSON_OBJECT))
        return;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (name, limits) {
        AUTO_FREE char *text = spell(source, json_value_of(name), JSON_NUMBER, "a limit");
        struct error err;
        if (text && !policy_set_limit(source->policy, json_text(name, &scratch), text, &err))
            note(source, name, &err);
    }
}

static void read_key(const struct source *source, const struct policy_key *key,
                     const struct json *value)
{
    switch (key->shape) {
    case KEY_TEXT:
    case KEY_IGNORED:
        read_scalar(source, key, value, JSON_STRING);
        break;
    case KEY_NUMBER:
        read_scalar(source, key, value, JSON_NUMBER);
        break;
    case KEY_SWITCH:
        read_scalar(source, key, value, JSON_BOOLEAN);
        break;
    case KEY_LIST:
    case KEY_TOOLS:
        read_list(source, key, value);
        break;
    case KEY_LIMITS:
        read_limits(source, key, value);
        break;
    case KEY_EXTENDS:
        break;
    }
}

static void read_member(const struct source *source, const struct json *name)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct suggestion suggestion = { .typed = json_text(name, &scratch) };
    for (const struct policy_key *key = policy_keys; key->name; key++) {
        if (span_is(suggestion.typed, key->name)) {
            read_key(source, key, json_value_of(name));
            return;
        }
        suggestion_offer(&suggestion, key->name);
    }
    config_unknown_key(source->config, name, suggestion.best);
}

static bool open_shipped(const char *name, struct config *config, struct defects *defects,
                         struct error *err)
{
    AUTO(buffer_free) struct buffer names = { 0 };
    for (const struct shipped_policy *shipped = shipped_policies; shipped->name; shipped++) {
        if (strcmp(shipped->name, name) == 0) {
            config_parse(config, name, shipped->text, defects);
            return true;
        }
        buffer_format(&names, "%s%s", names.size ? ", " : "", shipped->name);
    }
    error_store(err, ERROR_DEFECTS, "no shipped policy is called \"%s\"", name);
    return error_advise(err, "Choose from: %s. For a file, write ./%s.", buffer_string(&names),
                        name);
}

/* False where the reference leads nowhere. What is wrong inside the policy becomes defects. */
static bool read_reference(const struct source *parent, const char *reference,
                           struct defects *defects, struct error *err)
{
    AUTO(config_free) struct config config = { 0 };
    AUTO_FREE char *folder = NULL;
    if (strchr(reference, '/') || span_ends_with(span_of(reference), ".json")) {
        AUTO_FREE char *path = path_expand(parent->folder, reference);
        if (!disk_allows(path, R_OK)) {
            error_store_errno(err, "cannot read the policy %s", path);
            return error_advise(err, "Correct the path. A relative one starts at %s.",
                                parent->folder);
        }
        if (parent->config && !path_is_file(path)) {
            error_store(err, ERROR_DEFECTS, "the policy %s is not a plain file", path);
            return error_advise(err, "Name a JSON file.");
        }
        AUTO_FREE char *spelled_folder = path_parent(path);
        folder = path_resolve_existing(spelled_folder);
        list_take(&parent->policy->files, path_resolve_existing(path));
        list_add(&parent->policy->spellings, path);
        config_load(&config, parent->config || reference[0] == '~' ? path : reference, defects);
    } else {
        /* A shipped policy has no folder, so its paths start where its user's do. */
        folder = string_copy(parent->folder);
        if (!open_shipped(reference, &config, defects, err))
            return false;
    }
    parent->expense->bytes += config.text.size;
    struct source source = { parent->policy, &config, folder, parent, parent->expense };
    if (config.root)
        read_object(&source, config.root);
    return true;
}

static bool afford_file(const struct source *source, const struct json *value)
{
    struct expense *expense = source->expense;
    size_t depth = 0;
    for (const struct source *each = source; each; each = each->extended_by)
        depth++;
    if (depth > EXTENDS_DEPTH_MAX || ++expense->files > FILES_MAX)
        return config_defect(source->config, value, "Check that no policy extends itself.",
                             "\"extends\" leads more than %d deep, or to more than %d policies",
                             EXTENDS_DEPTH_MAX, FILES_MAX);
    return expense->bytes <= ALL_BYTES_MAX
        || config_defect(source->config, value, "Extend fewer policies, and each only once.",
                         "\"extends\" leads to more than %zu MiB of policies", ALL_BYTES_MAX / MIB);
}

static void extend(const struct source *source, const struct json *value)
{
    if (source->expense->exceeded || !afford_file(source, value)) {
        source->expense->exceeded = true;
        return;
    }
    AUTO_FREE char *reference = config_string(source->config, value, "each item of \"extends\"");
    struct error err;
    if (reference && !read_reference(source, reference, source->config->defects, &err))
        note(source, value, &err);
}

/* Recursion through `extends` is bounded by EXTENDS_DEPTH_MAX. */
static void read_object(const struct source *source, const struct json *object)
{
    if (!config_expect(source->config, object, JSON_OBJECT, "a policy"))
        return;

    /* First, wherever it stands, so that this file's values beat those that it extends. */
    const struct json *extends = json_member(object, "extends");
    if (json_is(extends, JSON_ARRAY)) {
        JSON_EACH (item, extends)
            extend(source, item);
    } else if (extends) {
        extend(source, extends);
    }

    /* Arguments belong to one command. They never unite, nor outlive their target. */
    if (json_member(object, "target") || json_member(object, "targetArgs"))
        list_free(&source->policy->target_args);
    JSON_EACH (name, object)
        read_member(source, name);
}

void policy_add_object(struct policy *policy, struct config *config, const struct json *object,
                       const char *folder)
{
    struct expense expense = { .pattern_bytes = &config->pattern_bytes };
    read_object(&(struct source){ policy, config, folder, NULL, &expense }, object);
    policy_unite_lists(policy);
}

bool policy_add_reference(struct policy *policy, const char *reference, const char *folder,
                          struct defects *defects, struct error *err)
{
    struct expense expense = { .pattern_bytes = &(size_t){ 0 } };
    struct source top = { .policy = policy, .folder = folder, .expense = &expense };
    if (!read_reference(&top, reference, defects, err))
        return error_recast(err, ERROR_DEFECTS);
    policy_unite_lists(policy);
    return true;
}
