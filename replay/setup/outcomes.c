/* Checks of what the harness made or said. */
#include "replay/setup/kinds.h"

#include "common/json/document.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/utf8.h"
#include "replay/setup/registry.h"
#include "replay/setup/trust.h"

#define FILE_READ_MS 60000

static void read_pattern(struct criterion *criterion, struct config *config, const char *key)
{
    AUTO_FREE char *source = steps_required_text(config, criterion->source, key, "a check");
    if (source)
        criterion->pattern =
            config_pattern(config, json_member(criterion->source, key), span_of(source));
}

/* Bytes that are not UTF-8 would otherwise make a whole text unsearchable. */
static enum truth search(struct pattern *pattern, struct span bytes)
{
    AUTO(document_free) struct document text = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (!utf8_is_valid(bytes)) {
        struct json_writer writer = document_begin(&text);
        json_put_text(&writer, NULL, bytes);
        bytes = json_text(document_parse(&text), &scratch);
    }
    enum pattern_result result = pattern_search(pattern, bytes);
    if (result == PATTERN_GAVE_UP)
        return TRUTH_NOT_CHECKED;
    return result == PATTERN_FOUND ? TRUTH_PASS : TRUTH_FAIL;
}

static struct policy *add_command(struct criterion *criterion)
{
    criterion->command = memory_new(1, sizeof(*criterion->command));
    policy_init(criterion->command);
    return criterion->command;
}

void outcome_read_file(struct criterion *criterion, struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    const struct json *source = criterion->source, *exists = json_member(source, "exists");
    AUTO_FREE char *written = steps_required_text(config, source, "file", "a check");
    AUTO_FREE char *joined = path_join(setup->root, written ? written : ".");
    AUTO(buffer_free) struct buffer path = { 0 };
    path_tidy(span_of(joined), &path);
    criterion->file = string_copy(buffer_string(&path));
    if (!path_within(buffer_span(&path), setup->root))
        config_defect(config, json_member(source, "file"), "Give a path from the root.",
                      "%s lies outside the attempt's copy of the project", criterion->file);
    if (exists && config_expect(config, exists, JSON_BOOLEAN, "\"exists\""))
        criterion->wants_absent = !json_is_true(exists);
    if (json_member(source, "matches"))
        read_pattern(criterion, config, "matches");
    if (criterion->pattern && criterion->wants_absent)
        config_defect(config, exists, "Leave out one of the two.",
                      "a file that does not exist cannot match");

    /* The harness may have made it a link, so it is read from inside a sandbox. */
    struct policy *policy = add_command(criterion);
    policy->untrusted = true;
    policy->max_session_ms = FILE_READ_MS;
    policy->target = string_copy(criterion->pattern ? "cat" : "test");
    if (!criterion->pattern)
        list_add(&policy->target_args, "-e");
    list_add(&policy->target_args, criterion->file);
}

enum truth outcome_judge_file(struct criterion *criterion, const struct evidence *evidence)
{
    AUTO(buffer_free) struct buffer content = { 0 };
    enum truth is_there = evidence->run(evidence->context, criterion->command, &content);
    if (is_there == TRUTH_PASS && criterion->pattern)
        return search(criterion->pattern, buffer_span(&content));
    if (is_there == TRUTH_NOT_CHECKED || !criterion->wants_absent)
        return is_there;
    return is_there == TRUTH_PASS ? TRUTH_FAIL : TRUTH_PASS;
}

void outcome_read_command(struct criterion *criterion, struct setup *setup)
{
    struct policy *policy = add_command(criterion);
    policy->builds_target = true; /* The harness may write it. */
    registry_read_command(setup, policy, json_member(criterion->source, "command"), "\"command\"");
    trust_restrict_policy(setup, policy);
}

enum truth outcome_judge_command(struct criterion *criterion, const struct evidence *evidence)
{
    return evidence->run(evidence->context, criterion->command, NULL);
}

void outcome_read_output(struct criterion *criterion, struct setup *setup)
{
    read_pattern(criterion, &setup->evaluation.config, "output");
}

enum truth outcome_judge_output(struct criterion *criterion, const struct evidence *evidence)
{
    return evidence->output_is_cut ? TRUTH_NOT_CHECKED
                                   : search(criterion->pattern, evidence->output);
}
