/* Writes a resolved policy in the shape of a policy file. */
#include "common/policy/keys.h"
#include "common/schema/schema.h"

static void put_if_set(struct json_writer *writer, const char *key, int64_t number)
{
    if (number != POLICY_UNSET)
        json_put_integer(writer, key, number);
}

static void put_tools(const struct policy *policy, struct json_writer *writer, const char *key)
{
    json_open_array(writer, key);
    for (size_t i = 0; i < policy->tool_count; i++) {
        const struct tool_rule *rule = &policy->tools[i];
        if (tool_rule_is_plain(rule)) {
            json_put_string(writer, NULL, rule->pattern);
            continue;
        }
        json_open_object(writer, NULL);
        json_put_string(writer, "name", rule->pattern);
        put_if_set(writer, "maxElapsedMs", rule->max_elapsed_ms);
        put_if_set(writer, "maxCalls", rule->max_calls);
        if (rule->arguments)
            json_put_source(writer, "arguments", schema_source(rule->arguments));
        if (rule->is_pinned)
            json_put_string(writer, "pin", digest_format(&rule->pin).named);
        json_close_object(writer);
    }
    json_close_array(writer);
}

static void put_names(const struct list *variables, struct json_writer *writer, const char *key)
{
    json_open_array(writer, key);
    for (size_t i = 0; i < variables->count; i++)
        json_put_text(writer, NULL,
                      (struct span){ variables->items[i], strcspn(variables->items[i], "=") });
    json_close_array(writer);
}

static void put_key(const struct policy *policy, struct json_writer *writer,
                    const struct policy_key *key)
{
    const void *field = (const char *)policy + key->offset;
    switch (key->shape) {
    case KEY_TEXT:
        if (*(char *const *)field)
            json_put_string(writer, key->name, *(char *const *)field);
        break;
    case KEY_NUMBER:
        put_if_set(writer, key->name, *(const int64_t *)field);
        break;
    case KEY_SWITCH:
        json_put_boolean(writer, key->name, *(const bool *)field);
        break;
    case KEY_LIST:
        if (field == &policy->environment)
            put_names(field, writer, key->name);
        else
            json_put_list(writer, key->name, field);
        break;
    case KEY_TOOLS:
        put_tools(policy, writer, key->name);
        break;
    case KEY_LIMITS:
        json_open_object(writer, key->name);
        for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
            json_put_integer(writer, policy_limit_name(limit), policy->limits[limit]);
        json_close_object(writer);
        break;
    default:
        break;
    }
}

void policy_write(const struct policy *policy, struct json_writer *writer, const char *key)
{
    json_open_object(writer, key);
    json_put_string(writer, "kind", "mcp");
    for (const struct policy_key *each = policy_keys; each->name; each++)
        put_key(policy, writer, each);
    json_close_object(writer);
}
