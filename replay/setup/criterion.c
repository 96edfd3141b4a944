#include "replay/setup/kinds.h"

#include "common/memory.h"
#include "replay/setup/study.h"

static const char *const criterion_keys[] = { "id", "description", "arm", NULL };

static const struct criterion_kind kinds[] = {
    { "file", { "matches", "exists" }, false, outcome_read_file, outcome_judge_file },
    { "command", { 0 }, false, outcome_read_command, outcome_judge_command },
    { "output", { 0 }, false, outcome_read_output, outcome_judge_output },
    { "called", { "arguments", "atLeast", "atMost" }, true, usage_read_called, usage_judge_count },
    { "notCalled", { "arguments" }, true, usage_read_not_called, usage_judge_count },
    { "order", { 0 }, true, usage_read_order, usage_judge_order },
    { "oracle", { 0 }, true, usage_read_oracle_id, usage_judge_oracle },
};

/* An oracle that is written in place. Its reader checks its keys. */
static const struct criterion_kind in_place = {
    "", { 0 }, true, usage_read_oracle, usage_judge_oracle
};

static bool looks_like_oracle(const struct json *source)
{
    static const char *const signs[] = { "at", "tool", "all", "any", "not" };
    for (size_t i = 0; i < COUNT(signs); i++)
        if (json_member(source, signs[i]))
            return true;
    return false;
}

static void check_keys(struct config *config, const struct json *source,
                       const struct criterion_kind *kind)
{
    AUTO(list_free) struct list known = { 0 };
    list_add(&known, kind->name);
    for (const char *const *key = criterion_keys; *key; key++)
        list_add(&known, *key);
    for (const char *const *key = kind->keys; *key; key++)
        list_add(&known, *key);
    config_check_keys(config, source, (const char *const *)known.items);
}

static const struct criterion_kind *choose_kind(struct config *config, const struct json *source)
{
    AUTO(buffer_free) struct buffer recovery = { 0 };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (json_member(source, kinds[i].name)) {
            check_keys(config, source, &kinds[i]);
            return &kinds[i];
        }
        buffer_format(&recovery, "%s%s",
                      i ? ", " : "Write an oracle, or use one of: ", kinds[i].name);
    }
    if (looks_like_oracle(source))
        return &in_place;
    buffer_append_byte(&recovery, '.');
    config_defect(config, source, buffer_string(&recovery), "a check does not say what to look at");
    return NULL;
}

static void read_arm(struct criterion *criterion, struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    const struct study *study = setup->study;
    criterion->arm = steps_required_text(config, criterion->source, "arm", "a check");
    AUTO(list_free) struct list arms = { 0 };
    for (size_t i = 0; i < study->side_count; i++)
        list_unite(&arms, study->sides[i].id);
    list_unite(&arms, VARIANT_ID);
    if (!criterion->arm || list_has(&arms, criterion->arm))
        return;
    AUTO(buffer_free) struct buffer recovery = { 0 };
    for (size_t i = 0; i < arms.count; i++)
        buffer_format(&recovery, "%s%s", i ? ", " : "Choose from: ", arms.items[i]);
    buffer_append_byte(&recovery, '.');
    config_defect(config, json_member(criterion->source, "arm"), buffer_string(&recovery),
                  "there is no arm \"%s\"", criterion->arm);
}

/* Its members as they were written read well enough: "file package.json matches 2\.4". */
static char *make_label(const struct json *source)
{
    const struct json *id = json_member(source, "id");
    const struct json *given = id ? id : json_member(source, "description");
    if (json_is(given, JSON_STRING))
        return json_copy_text(given);
    AUTO(buffer_free) struct buffer label = { 0 };
    JSON_EACH (key, source) {
        if (json_text_is(key, "arm"))
            continue;
        if (label.size > 0)
            buffer_append_byte(&label, ' ');
        json_decode(key, &label);
        buffer_append_byte(&label, ' ');
        if (json_is(json_value_of(key), JSON_STRING))
            json_decode(json_value_of(key), &label);
        else
            json_put_value(&(struct json_writer){ .out = &label }, NULL, json_value_of(key));
    }
    return string_copy(buffer_string(&label));
}

void criterion_read(struct criterion *criterion, struct setup *setup, const struct json *source)
{
    struct config *config = &setup->evaluation.config;
    *criterion = (struct criterion){ .source = source, .evaluation = &setup->evaluation };
    if (!config_expect(config, source, JSON_OBJECT, "a check"))
        return;
    criterion->label = make_label(source);
    if (json_member(source, "arm"))
        read_arm(criterion, setup);
    criterion->kind = choose_kind(config, source);
    if (criterion->kind)
        criterion->kind->read(criterion, setup);
}

bool criterion_applies(const struct criterion *criterion, const char *arm)
{
    return !criterion->arm || strcmp(criterion->arm, arm) == 0
        || (strcmp(criterion->arm, VARIANT_ID) == 0 && strcmp(arm, BASELINE_ID) != 0);
}

bool criterion_needs_server(struct criterion *criterion)
{
    AUTO(transcript_free)
    struct transcript silence = { .steps = &criterion->evaluation->steps, .keeps_all = true };
    transcript_start(&silence);
    transcript_finish(&silence);
    return criterion->kind->reads_calls
        && criterion_judge(criterion, &(struct evidence){ .calls = &silence }) != TRUTH_PASS;
}

enum truth criterion_judge(struct criterion *criterion, const struct evidence *evidence)
{
    return criterion->kind->judge(criterion, evidence);
}

void criterion_free(struct criterion *criterion)
{
    free(criterion->label);
    free(criterion->arm);
    free(criterion->file);
    pattern_free(&criterion->pattern);
    if (criterion->command)
        policy_free(criterion->command);
    free(criterion->command);
    list_free(&criterion->tools);
    free(criterion->oracle.tool);
    check_free(&criterion->oracle.check);
}
