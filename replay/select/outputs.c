#include "replay/select/outputs.h"

#include "common/memory.h"

/* A line without defects. */
struct line {
    const struct json *record;
    struct respondent *model;
    size_t place; /* Of its case, or ROSTER_ABSENT. */
};

/* NULL where there are too many. */
static struct respondent *add_model(struct outputs *outputs, struct span name)
{
    if (outputs->names.names.count == OUTPUTS_MODELS_MAX
        && roster_find(&outputs->names, name) == ROSTER_ABSENT)
        return NULL;
    struct respondent *model = &outputs->models[roster_add(&outputs->names, name)];
    if (!model->replies)
        model->replies = memory_new(cases_count(outputs->cases) + 1, sizeof(struct replies));
    return model;
}

void outputs_expect(struct outputs *outputs, const char *name, struct fingerprint settings)
{
    struct respondent *model = add_model(outputs, span_of(name));
    if (model) {
        model->settings = settings;
        model->has_settings = true;
    }
}

static struct respondent *read_model(struct outputs *outputs, struct records *records,
                                     const struct json *record)
{
    const struct json *at = records_member(records, record, "model", JSON_STRING);
    AUTO_FREE char *name = at ? config_string(&records->config, at, "\"model\"") : NULL;
    if (name && !*name) {
        config_defect(&records->config, at, "Name the model.", "\"model\" is empty");
        return NULL;
    }
    struct respondent *model = name ? add_model(outputs, span_of(name)) : NULL;
    if (name && !model)
        config_defect(&records->config, at, "Score them in groups.",
                      "there are more than %zu models", OUTPUTS_MODELS_MAX);
    return model;
}

static const struct json *error_of(const struct json *record)
{
    const struct json *error = json_member(record, "error");
    bool is_none = json_is(error, JSON_NULL) || span_is(json_source(error), "false")
        || span_is(json_source(error), "\"\"");
    return is_none ? NULL : error;
}

static void check_calls(struct records *records, const struct json *record)
{
    const struct json *calls = json_member(record, "calls");
    if (!error_of(record))
        calls = records_member(records, record, "calls", JSON_ARRAY);
    else if (json_first(calls))
        config_defect(&records->config, record, "Keep the one that happened.",
                      "the output has both calls and an \"error\"");
    JSON_EACH (call, json_is(calls, JSON_ARRAY) ? calls : NULL) {
        if (!config_expect(&records->config, call, JSON_OBJECT, "a call"))
            continue;
        records_member(records, call, "tool", JSON_STRING);
        /* Under another key, the arguments would be graded as absent. */
        if (!json_member(call, "arguments"))
            config_check_keys(&records->config, call,
                              (const char *const[]){ "tool", "arguments", "id", "type", NULL });
    }
}

/* `cases_are_whole` is false where a case may be missing for a defect of its own. */
static bool read_line(struct outputs *outputs, struct records *records, struct line *line,
                      bool cases_are_whole)
{
    size_t before = records->config.defects->total;
    AUTO_FREE char *id = records_id(records, line->record);
    line->place = id ? roster_find(&outputs->cases->ids, span_of(id)) : ROSTER_ABSENT;
    /* One that bellglass wrote had a case then, and is only stale. */
    if (id && line->place == ROSTER_ABSENT && cases_are_whole
        && !json_member(line->record, "asked"))
        config_defect(&records->config, json_member(line->record, "id"),
                      "Correct the id, or remove the line.", "no case has the id \"%s\"", id);
    line->model = read_model(outputs, records, line->record);
    check_calls(records, line->record);
    return line->model && records->config.defects->total == before;
}

static void take_fingerprint(struct fingerprint *fingerprint, const struct json *value)
{
    if (json_is(value, JSON_STRING) && value->size == sizeof(fingerprint->hex) + 1)
        memcpy(fingerprint->hex, value->data + 1, sizeof(fingerprint->hex) - 1);
}

static bool is_current(const struct cases *cases, const struct line *line)
{
    const struct json *asked = json_member(line->record, "asked");
    if (line->place == ROSTER_ABSENT)
        return false;
    const struct select_case *item = &cases->items[line->place];
    const struct fingerprint *tools = item->tools ? &item->tools->fingerprint : &line->model->tools;
    return !asked
        || (json_text_is(json_member(asked, "prompt"), item->fingerprint.hex)
            && json_text_is(json_member(asked, "tools"), tools->hex)
            && json_text_is(json_member(asked, "model"), line->model->settings.hex));
}

static struct pick grade(const struct cases *cases, const struct select_case *item,
                         const struct json *call)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span tool = json_text(json_member(call, "tool"), &scratch);
    struct pick pick = { .label = call ? cases_label(cases, item, tool) : LABEL_NO_CALL };
    if (pick.label == LABEL_UNKNOWN_TOOL)
        list_take(&pick.invented, span_copy(tool));
    else if (call && pick.label == item->expected)
        arguments_grade(&pick, item->parameters, item->arguments, json_member(call, "arguments"));
    return pick;
}

static void take_line(const struct cases *cases, const struct line *line)
{
    if (!is_current(cases, line)) {
        line->model->stale++;
        return;
    }
    struct replies *replies = &line->model->replies[line->place];
    const struct json *error = error_of(line->record);
    if (error) {
        char *text = json_copy_text(json_member(error, "message") ?: error);
        string_replace(&replies->error, text ? text : span_copy(json_source(error)));
        line->model->failed++;
    } else {
        *ARRAY_PUSH(replies->picks, replies->count) = grade(
            cases, &cases->items[line->place], json_first(json_member(line->record, "calls")));
    }
}

void outputs_read(struct outputs *outputs, struct records *records)
{
    const struct defects *defects = records->config.defects;
    bool cases_are_whole = defects->total == 0;
    AUTO_FREE struct line *lines = NULL;
    size_t count = 0;
    for (struct line line; (line.record = records_next(records));) {
        if (!read_line(outputs, records, &line, cases_are_whole))
            continue;
        const struct json *asked = json_member(line.record, "asked");
        take_fingerprint(&line.model->tools, json_member(asked, "tools"));
        if (!line.model->has_settings)
            take_fingerprint(&line.model->settings, json_member(asked, "model"));
        *ARRAY_PUSH(lines, count) = line;
    }
    for (size_t i = 0; i < count && defects->total == 0; i++)
        take_line(outputs->cases, &lines[i]);
}

void outputs_free(struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->names.names.count; i++) {
        struct replies *all = outputs->models[i].replies;
        for (struct replies *replies = all; replies < all + cases_count(outputs->cases);
             replies++) {
            for (size_t j = 0; j < replies->count; j++)
                list_free(&replies->picks[j].invented);
            free(replies->picks);
            free(replies->error);
        }
        free(all);
    }
    roster_free(&outputs->names);
}
