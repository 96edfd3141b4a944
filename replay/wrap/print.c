/* The report for people, and as JSON. */
#include "common/text.h"
#include "replay/output.h"
#include "replay/wrap/report.h"

#include <inttypes.h>

#define LABEL_WIDTH 11

/* What is shown of a policy in another form than it has there. */
struct names {
    struct list tools;
    struct list variables;
    struct list hidden; /* Only paths: every policy has the usual names too. */
};

static const struct {
    const char *name;
    const char *words;
    const char *in_dry_run;
    enum tone tone;
} states[] = {
    [ENTRY_WRAPPED] = { "wrapped", "wrapped", "would be wrapped", TONE_GOOD },
    [ENTRY_ALREADY_WRAPPED] = { "already-wrapped", "already wrapped", NULL, TONE_GOOD },
    [ENTRY_UNPROTECTED] = { "unprotected", "unprotected", NULL, TONE_DOUBT },
    [ENTRY_FAILED] = { "failed", "left as it was", NULL, TONE_BAD },
    [ENTRY_UNWRAPPED] = { "unwrapped", "unwrapped", "would be unwrapped", TONE_STRONG },
    [ENTRY_NOT_WRAPPED] = { "not-wrapped", "left as it was", NULL, TONE_FAINT },
};

static void append_row(struct buffer *out, const char *label, const char *text, const char *remark)
{
    if (!text)
        return;
    buffer_format(out, "  %-*s", LABEL_WIDTH, label);
    text_append_safe(out, span_of(text));
    buffer_format(out, "%s\n", remark);
}

static void append_rows(struct buffer *out, const char *label, const struct list *items)
{
    for (size_t i = 0; i < items->count; i++)
        append_row(out, label, items->items[i],
                   strcmp(label, "write") == 0 && span_ends_with(span_of(items->items[i]), "/.git")
                       ? "  (for commits; git runs the hooks that it may write there)"
                       : "");
}

static void append_joined(struct buffer *out, const char *label, const struct list *items)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    for (size_t i = 0; i < items->count; i++)
        buffer_format(&text, "%s%s", i ? ", " : "", items->items[i]);
    append_row(out, label, items->count > 0 ? buffer_string(&text) : NULL, "");
}

/* A value that the user has put in the policy may be a secret, so variables are only named. */
static struct names names_of(const struct policy *policy)
{
    struct names names = { 0 };
    for (size_t i = 0; i < policy->tool_count; i++)
        list_unite(&names.tools, policy->tools[i].pattern);
    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *variable = policy->environment.items[i];
        list_take(&names.variables, span_copy((struct span){ variable, strcspn(variable, "=") }));
    }
    list_unite_all(&names.variables, &policy->secret_keys);
    for (size_t i = 0; i < policy->hide.count; i++)
        if (policy->hide.items[i][0] == '/')
            list_add(&names.hidden, policy->hide.items[i]);
    return names;
}

static void names_free(struct names *names)
{
    list_free(&names->tools);
    list_free(&names->variables);
    list_free(&names->hidden);
}

static void append_grants(struct buffer *out, const struct entry_result *result)
{
    const struct policy *policy = &result->policy;
    AUTO(names_free) struct names names = names_of(policy);
    if (names.tools.count == 0)
        append_row(out, "tools", result->lists_tools ? "none" : "all that it lists, pinned", "");
    append_joined(out, "tools", &names.tools);
    append_joined(out, "resources", &policy->resources);
    append_joined(out, "prompts", &policy->prompts);
    append_joined(out, "may ask", &policy->client_features);
    append_joined(out, "variables", &names.variables);
    append_rows(out, "read", &policy->read);
    append_rows(out, "write", &policy->write);
    for (size_t i = 0; i + 1 < result->flags.count; i += 2)
        if (strcmp(result->flags.items[i], "--read") == 0
            || strcmp(result->flags.items[i], "--write") == 0)
            append_row(out, result->flags.items[i] + 2, result->flags.items[i + 1],
                       "  (in whichever project the client has open, but never the home)");
    append_rows(out, "hidden", &names.hidden);
    append_row(out, "works in", policy->workspace, "");
    append_row(out, "state", policy->state, "  (its HOME)");
    append_row(out, "hosts", policy->hosts.count > 0 ? NULL : "none", "");
    append_joined(out, "hosts", &policy->hosts);
    append_row(out, "PATH", result->search_path, "  (added to the entry)");
    buffer_format(out, "  %-*s%" PRId64 " s for each request\n", LABEL_WIDTH, "time",
                  policy->max_elapsed_ms / 1000);
}

static void append_result(struct buffer *out, const struct entry_result *result, bool is_dry_run)
{
    const char *words = is_dry_run ? states[result->state].in_dry_run : NULL;
    text_append_safe(out, span_of(result->entry->name));
    if (span_starts_with(span_of(result->entry->place), "/projects/") && result->entry->project) {
        buffer_append_string(out, " in ");
        text_append_safe(out, span_of(result->entry->project));
    }
    buffer_append_string(out, ": ");
    output_append_toned(out, states[result->state].tone,
                        words ? words : states[result->state].words);
    if (result->reason) {
        buffer_append_string(out, ", because ");
        text_append_safe(out, span_of(result->reason));
    }
    buffer_append_byte(out, '\n');
    if (result->recovery && result->recovery[0])
        output_append_indented(out, "  ", span_of(result->recovery));
    append_row(out, "policy", result->file, result->state == ENTRY_UNWRAPPED ? "  (kept)" : "");
    if (result->state == ENTRY_WRAPPED)
        append_grants(out, result);
    append_rows(out, "data", &result->data);
    append_rows(out, "note", &result->notes);
}

static void put_grants(struct json_writer *json, const struct entry_result *result)
{
    const struct policy *policy = &result->policy;
    AUTO(names_free) struct names names = names_of(policy);
    json_open_object(json, "grants");
    if (result->lists_tools)
        json_put_list(json, "tools", &names.tools);
    json_put_list(json, "resources", &policy->resources);
    json_put_list(json, "prompts", &policy->prompts);
    json_put_list(json, "clientFeatures", &policy->client_features);
    json_put_list(json, "environmentKeys", &names.variables);
    json_put_list(json, "read", &policy->read);
    json_put_list(json, "write", &policy->write);
    json_put_list(json, "hide", &names.hidden);
    json_put_list(json, "hosts", &policy->hosts);
    json_put_string(json, "workspace", policy->workspace);
    json_put_string(json, "state", policy->state);
    json_put_integer(json, "maxElapsedMs", policy->max_elapsed_ms);
    json_put_list(json, "flags", &result->flags);
    json_close_object(json);
}

static void put_result(struct json_writer *json, const struct entry_result *result)
{
    json_open_object(json, NULL);
    json_put_string(json, "name", result->entry->name);
    json_put_string(json, "at", result->entry->place);
    json_put_string(json, "project", result->entry->project);
    json_put_string(json, "state", states[result->state].name);
    json_put_string(json, "reason", result->reason);
    json_put_string(json, "recovery", result->recovery);
    json_put_string(json, "policy", result->file);
    if (result->state == ENTRY_WRAPPED)
        put_grants(json, result);
    if (result->state == ENTRY_UNWRAPPED)
        json_put_list(json, "data", &result->data);
    json_put_list(json, "notes", &result->notes);
    json_close_object(json);
}

static void print_json(const struct wrap_report *report)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer json = { .out = &out };
    json_open_object(&json, NULL);
    json_put_string(&json, "config", report->config.path);
    json_put_boolean(&json, "dryRun", report->is_dry_run);
    json_put_boolean(&json, "changed", report->backup);
    json_put_string(&json, "backup", report->backup);
    json_open_array(&json, "servers");
    for (size_t i = 0; i < report->config.count; i++)
        if (report->results[i].state != ENTRY_SKIPPED)
            put_result(&json, &report->results[i]);
    json_close_array(&json);
    json_close_object(&json);
    output_json(&json);
}

void wrap_report_print(const struct wrap_report *report, bool as_json)
{
    if (as_json) {
        print_json(report);
        return;
    }
    AUTO(buffer_free) struct buffer out = { 0 };
    for (size_t i = 0; i < report->config.count; i++) {
        if (report->results[i].state == ENTRY_SKIPPED)
            continue;
        append_result(&out, &report->results[i], report->is_dry_run);
        buffer_append_byte(&out, '\n');
    }
    text_append_safe(&out, span_of(report->config.path));
    if (report->backup) {
        buffer_append_string(&out, " has changed, so restart its client. The old one is in ");
        text_append_safe(&out, span_of(report->backup));
    } else {
        buffer_append_string(&out, report->config.count ? " is unchanged." : " has no servers.");
    }
    buffer_append_byte(&out, '\n');
    output_text(&out);
}
