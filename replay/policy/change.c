#include "replay/policy/change.h"

#include "common/address.h"
#include "common/clock.h"
#include "common/path.h"
#include "common/policy/keys.h"
#include "common/text.h"
#include "replay/policy/places.h"
#include "replay/policy/readable.h"

#include <inttypes.h>

#define SUBJECT_SHOWN ((size_t)300)

static const struct {
    const char *name;
    const char *list; /* The policy's list that would cure it, if one would. */
    const char *before;
    const char *after;
} kinds[REFUSAL_KIND_COUNT] = {
    [REFUSAL_EXIT] = { "exit", NULL, "", "" },
    [REFUSAL_PIN] = { "pin", NULL, "the tool ", " has changed since it was pinned" },
    [REFUSAL_TOOL] = { "tool", "tools", "the tool ", " is not allowed" },
    [REFUSAL_ARGUMENTS] = { "arguments", NULL, "a call of ", " broke its argument rule" },
    [REFUSAL_BUDGET] = { "budget", NULL, "the tool ", " used up its calls" },
    [REFUSAL_RESOURCE] = { "resource", "resources", "the resource ", " is not allowed" },
    [REFUSAL_PROMPT] = { "prompt", "prompts", "the prompt ", " is not allowed" },
    [REFUSAL_FEATURE] = { "feature", "clientFeatures", "it may not ask the client for ", "" },
    [REFUSAL_METHOD] = { "method", "methods", "the method ", " is not allowed" },
    [REFUSAL_READ] = { "read", "read", "it could not read ", "" },
    [REFUSAL_WRITE] = { "write", "write", "it could not write ", "" },
    [REFUSAL_HOME] = { "home", NULL, "it looked in its private HOME for ", "" },
    [REFUSAL_HOST] = { "host", "hosts", "it could not reach ", "" },
    [REFUSAL_SYSCALL] = { "syscall", NULL, "it was refused the syscall ", "" },
    [REFUSAL_TIMEOUT] = { "timeout", NULL, "a call of ", " ran out of time" },
    [REFUSAL_BOUND] = { "bound", NULL, "it was stopped at ", "" },
    [REFUSAL_LIMIT] = { "limit", NULL, "it reached the limit ", "" },
};

const char *change_kind_name(enum refusal_kind kind)
{
    return kinds[kind].name;
}

void change_describe_refusal(const struct refusal *refusal, struct buffer *out)
{
    if (refusal->kind == REFUSAL_EXIT) {
        buffer_format(out, "it ended by itself, with status %" PRId64, refusal->in_force);
        return;
    }
    buffer_append_string(out, kinds[refusal->kind].before);
    text_append_brief(out, span_of(refusal->subject), SUBJECT_SHOWN);
    buffer_append_string(out, kinds[refusal->kind].after);
}

/* The key of a number that would cure it, or NULL. */
static const char *number_key(const struct refusal *refusal)
{
    if (refusal->kind == REFUSAL_BOUND || refusal->kind == REFUSAL_LIMIT)
        return refusal->subject;
    if (refusal->kind == REFUSAL_BUDGET)
        return "maxCalls";
    return refusal->kind == REFUSAL_TIMEOUT ? "maxElapsedMs" : NULL;
}

/* Nothing tells how much was needed, so twice as much is a guess. */
static int64_t raised(const struct refusal *refusal)
{
    return refusal->in_force < 1 ? 1 : 2 * clock_earlier(refusal->in_force, POLICY_MS_MAX / 2);
}

static bool is_of_path(const struct refusal *refusal)
{
    return refusal->kind == REFUSAL_READ || refusal->kind == REFUSAL_WRITE;
}

static void append_command(struct buffer *out, const char *words, const char *operand)
{
    buffer_append_string(out, words);
    text_append_shell_word(out, span_of(operand));
}

static void describe_addition(const struct refusal *refusal, const char *file, struct buffer *out)
{
    const char *objection = is_of_path(refusal) ? places_objection(refusal->value) : NULL;
    AUTO_FREE char *quoted = readable_quote(refusal->value);
    if (objection)
        buffer_format(out, "that %s; if you are sure, ", objection);
    else if (refusal->kind == REFUSAL_WRITE && strcmp(path_name(refusal->value), ".git") == 0)
        buffer_append_string(out, "that lets it write hooks, which git runs; if you are sure, ");
    buffer_format(out, "%sadd %s to \"%s\"", refusal->is_unmade ? "create it, and " : "", quoted,
                  kinds[refusal->kind].list);
    if (refusal->kind == REFUSAL_TOOL && file)
        append_command(out, ", and pin it: bellglass policy pin ", file);
}

static void describe_number(const struct refusal *refusal, struct buffer *out)
{
    buffer_format(out, "set \"%s\": %" PRId64, number_key(refusal), raised(refusal));
    if (refusal->kind == REFUSAL_LIMIT)
        buffer_append_string(out, " in \"limits\"");
    else if (refusal->is_of_entry)
        buffer_append_string(out, " in its entry in \"tools\"");
}

void change_describe(const struct refusal *refusal, const char *file, struct buffer *out)
{
    if (kinds[refusal->kind].list && refusal->value) {
        describe_addition(refusal, file, out);
    } else if (number_key(refusal)) {
        describe_number(refusal, out);
    } else if (refusal->kind == REFUSAL_PIN) {
        append_command(out, "see the change: bellglass policy pin ", file ? file : "POLICY");
        buffer_append_string(out, "; accept it with --update");
    } else if (refusal->kind == REFUSAL_ARGUMENTS) {
        buffer_append_string(out, "widen or remove \"arguments\" in its entry in \"tools\"");
    } else if (refusal->kind == REFUSAL_HOME) {
        append_command(out, "give it a copy: install -D -m 600 -T ", refusal->subject);
        append_command(out, " ", refusal->value);
    } else if (refusal->kind == REFUSAL_EXIT) {
        append_command(out, "see its last words: bellglass show ", refusal->subject);
    } else {
        buffer_append_string(out, "no change to a policy allows just that");
    }
}

void change_put(struct json_writer *writer, const struct refusal *refusal, const char *file)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    json_open_object(writer, NULL);
    json_put_string(writer, "kind", kinds[refusal->kind].name);
    json_put_string(writer, "subject", refusal->subject);
    json_put_integer(writer, "count", (int64_t)refusal->count);
    json_put_string(writer, "last", clock_format(refusal->wall).text);
    json_open_object(writer, "change");
    if (kinds[refusal->kind].list && refusal->value) {
        json_put_string(writer, "key", kinds[refusal->kind].list);
        json_put_string(writer, "add", refusal->value);
    } else if (number_key(refusal)) {
        json_put_string(writer, "key", number_key(refusal));
        json_put_integer(writer, "set", raised(refusal));
    }
    change_describe(refusal, file, &text);
    json_put_text(writer, "text", buffer_span(&text));
    json_close_object(writer);
    json_close_object(writer);
}

/* What the entries for one tool come to. */
struct tool_terms {
    bool is_allowed;
    bool has_schema;
    bool has_old_pin;
    int64_t max_calls;
    int64_t max_elapsed_ms;
};

static struct tool_terms terms_of(const struct refusal *refusal, const struct policy *policy)
{
    struct tool_terms terms = { .max_calls = INT64_MAX, .max_elapsed_ms = INT64_MAX };
    for (size_t i = 0; i < policy->tool_count; i++) {
        const struct tool_rule *rule = &policy->tools[i];
        if (!span_matches(span_of(refusal->subject), rule->pattern))
            continue;
        terms.is_allowed = true;
        terms.has_schema |= rule->arguments != NULL;
        terms.has_old_pin |= rule->is_pinned
            && (!refusal->pin || strcmp(digest_format(&rule->pin).named, refusal->pin) == 0);
        if (rule->max_calls != POLICY_UNSET)
            terms.max_calls = clock_earlier(terms.max_calls, rule->max_calls);
        if (rule->max_elapsed_ms != POLICY_UNSET)
            terms.max_elapsed_ms = clock_earlier(terms.max_elapsed_ms, rule->max_elapsed_ms);
    }
    if (terms.max_elapsed_ms == INT64_MAX)
        terms.max_elapsed_ms = policy->max_elapsed_ms;
    return terms;
}

/* What is hidden or read-only inside a grant needs a grant of its own, and has a dot-name. */
static bool has_grant(const struct list *grants, const char *path)
{
    for (size_t i = 0; i < grants->count; i++)
        if (path_within(span_of(path), grants->items[i])
            && !strstr(path + strlen(grants->items[i]), "/."))
            return true;
    return false;
}

/* The port of a name that was only looked up is a guess, so any will do. */
static bool has_host(const struct refusal *refusal, const struct policy *policy)
{
    struct host_rule wanted, rule;
    bool any_port = !strchr(refusal->subject, ':');
    for (size_t i = 0; host_rule_parse(refusal->value, &wanted) && i < policy->hosts.count; i++)
        if (host_rule_parse(policy->hosts.items[i], &rule) && (any_port || rule.port == wanted.port)
            && (wanted.kind == HOST_ADDRESS
                    ? rule.kind == HOST_ADDRESS && address_equals(&rule.address, &wanted.address)
                    : host_rule_covers(&rule, wanted.name)))
            return true;
    return false;
}

static bool is_listed(const struct refusal *refusal, const struct policy *policy)
{
    if (refusal->kind == REFUSAL_HOST)
        return has_host(refusal, policy);
    if (is_of_path(refusal))
        return has_grant(&policy->write, refusal->value)
            || (refusal->kind != REFUSAL_WRITE && has_grant(&policy->read, refusal->value));
    const struct policy_key *key = policy_keys;
    while (strcmp(key->name, kinds[refusal->kind].list) != 0)
        key++;
    return list_matches((const struct list *)((const char *)policy + key->offset),
                        span_of(refusal->value));
}

static int64_t bound_now(const struct refusal *refusal, const struct policy *policy)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (strcmp(refusal->subject, policy_limit_name(limit)) == 0)
            return policy->limits[limit];
    if (strcmp(refusal->subject, "maxStartupMs") == 0)
        return policy->max_startup_ms;
    return policy->max_session_ms == POLICY_UNSET ? INT64_MAX : policy->max_session_ms;
}

bool change_is_made(const struct refusal *refusal, const struct policy *policy)
{
    struct tool_terms terms = terms_of(refusal, policy);
    switch (refusal->kind) {
    case REFUSAL_TOOL:
        return terms.is_allowed;
    case REFUSAL_PIN:
        return !terms.has_old_pin;
    case REFUSAL_ARGUMENTS:
        return !terms.has_schema;
    case REFUSAL_BUDGET:
        return terms.max_calls > refusal->in_force;
    case REFUSAL_TIMEOUT:
        return terms.max_elapsed_ms > refusal->in_force;
    case REFUSAL_BOUND:
    case REFUSAL_LIMIT:
        return bound_now(refusal, policy) > refusal->in_force;
    default:
        return kinds[refusal->kind].list && refusal->value && is_listed(refusal, policy);
    }
}
