#include "replay/select/cases.h"

#include "common/memory.h"
#include "common/text.h"

#define NOTICES_MAX ((size_t)10)

/* Data sets bring keys of their own, so only one that looks like a slip is a defect. */
static void check_keys(struct config *config, const struct json *record)
{
    static const char *const known[] = { "id", "prompt", "system", "tools", "expect" };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, record) {
        struct suggestion suggestion = { .typed = json_text(key, &scratch) };
        for (size_t i = 0; i < COUNT(known); i++)
            suggestion_offer(&suggestion, known[i]);
        if (suggestion.best && !json_member(record, suggestion.best))
            config_unknown_key(config, key, suggestion.best);
    }
}

static void read_prompts(struct records *records, struct select_case *item)
{
    const struct json *prompt = records_member(records, item->record, "prompt", JSON_STRING);
    const struct json *system = json_member(item->record, "system");
    if (prompt)
        item->prompt = config_string(&records->config, prompt, "\"prompt\"");
    if (item->prompt && span_trim(span_of(item->prompt)).size == 0)
        config_defect(&records->config, prompt, "Write what a user would say.",
                      "\"prompt\" is empty");
    if (system && !json_is(system, JSON_NULL))
        item->system = config_string(&records->config, system, "\"system\"");

    AUTO(document_free) struct document both = { 0 };
    struct json_writer writer = document_begin(&both);
    json_open_array(&writer, NULL);
    json_put_string(&writer, NULL, item->system);
    json_put_string(&writer, NULL, item->prompt);
    json_close_array(&writer);
    item->fingerprint = fingerprint_of(document_parse(&both));
}

static void add_labels(struct cases *cases, const struct toolset *tools)
{
    for (size_t i = 0; i < tools->names.names.count; i++)
        roster_add(&cases->labels, span_of(tools->names.names.items[i]));
}

static void read_tools(struct cases *cases, struct select_case *item)
{
    const struct json *list = json_member(item->record, "tools");
    if (cases->shared.names.names.count > 0) {
        item->tools = &cases->shared;
    } else if (list && !json_is(list, JSON_NULL)
               && config_expect(&cases->records.config, list, JSON_ARRAY, "\"tools\"")
               && json_first(list)) {
        item->tools = memory_new(1, sizeof(struct toolset));
        toolset_read(item->tools, &cases->records, list);
        add_labels(cases, item->tools);
    }
}

static void refuse_tool(struct config *config, const struct select_case *item,
                        const struct json *at, const char *name)
{
    struct suggestion suggestion = { .typed = span_of(name) };
    bool is_shown = config->defects->total < DEFECTS_KEPT;
    for (size_t i = 0; is_shown && item->tools && i < item->tools->names.names.count; i++)
        suggestion_offer(&suggestion, item->tools->names.names.items[i]);
    AUTO_FREE char *remedy = suggestion.best
        ? string_format("Did you mean \"%s\"?", suggestion.best)
        : string_copy("Name one of the tools, or write null to expect no call.");
    config_defect(config, at, remedy, "the expected tool \"%s\" is not on offer", name);
}

static void read_expected_tool(struct cases *cases, struct select_case *item,
                               const struct json *expect)
{
    struct config *config = &cases->records.config;
    if (json_is(json_member(expect, "tool"), JSON_NULL)) {
        if (json_first(item->arguments))
            config_defect(config, item->arguments, "Remove them, or name a tool.",
                          "a case that expects no call cannot expect arguments");
        return;
    }
    const struct json *at = records_member(&cases->records, expect, "tool", JSON_STRING);
    AUTO_FREE char *name = at ? config_string(config, at, "\"tool\"") : NULL;
    if (!name)
        return;
    size_t offered = item->tools ? roster_find(&item->tools->names, span_of(name)) : 0;
    item->expected = roster_add(&cases->labels, span_of(name));
    if (offered == ROSTER_ABSENT || item->expected < LABEL_FIRST_TOOL || !*name)
        refuse_tool(config, item, at, name);
    else if (item->tools)
        item->parameters = &item->tools->parameters[offered];
}

static void read_expectation(struct cases *cases, struct select_case *item)
{
    struct config *config = &cases->records.config;
    const struct json *expect =
        records_member(&cases->records, item->record, "expect", JSON_OBJECT);
    if (!expect)
        return;
    config_check_keys(config, expect, (const char *const[]){ "tool", "arguments", NULL });
    const struct json *arguments = json_member(expect, "arguments");
    if (arguments && !json_is(arguments, JSON_NULL)
        && config_expect(config, arguments, JSON_OBJECT, "\"arguments\""))
        item->arguments = arguments;
    read_expected_tool(cases, item, expect);
    arguments_check(config, item->arguments);
}

static void notice_strange_arguments(struct cases *cases, const struct select_case *item,
                                     const char *id)
{
    JSON_EACH (key, item->parameters ? item->arguments : NULL) {
        AUTO_FREE char *name = json_copy_text(key);
        if (cases->notices.count < NOTICES_MAX
            && !parameters_allow(item->parameters, span_of(name)))
            list_take(&cases->notices,
                      string_format("the case %.200s expects the argument \"%.200s\", which %.200s "
                                    "does not declare",
                                    id, name, cases->labels.names.items[item->expected]));
    }
}

static void free_case(const struct cases *cases, struct select_case *item)
{
    free(item->prompt);
    free(item->system);
    if (item->tools && item->tools != &cases->shared) {
        toolset_free(item->tools);
        free(item->tools);
    }
}

static void read_case(struct cases *cases, const struct json *record)
{
    struct select_case item = { .record = record };
    size_t count = cases_count(cases);
    AUTO_FREE char *id = records_id(&cases->records, record);
    bool is_new = id && roster_add(&cases->ids, span_of(id)) == count;
    if (id && !is_new)
        config_defect(&cases->records.config, json_member(record, "id"),
                      "Give each case an id of its own.", "two cases have the id \"%s\"", id);
    check_keys(&cases->records.config, record);
    read_prompts(&cases->records, &item);
    read_tools(cases, &item);
    read_expectation(cases, &item);
    if (is_new) {
        notice_strange_arguments(cases, &item, id);
        *ARRAY_PUSH(cases->items, count) = item;
    } else {
        free_case(cases, &item);
    }
}

void cases_read(struct cases *cases, const char *path, struct defects *defects)
{
    size_t before = defects->total;
    labels_start(&cases->labels);
    add_labels(cases, &cases->shared);
    records_open(&cases->records, path, defects);
    for (const struct json *record; (record = records_next(&cases->records));) {
        if (cases_count(cases) == CASES_MAX) {
            config_defect(&cases->records.config, record, "Split the file.",
                          "the file has more than %zu cases", CASES_MAX);
            break;
        }
        read_case(cases, record);
    }
    if (cases_count(cases) == 0 && defects->total == before)
        config_defect(&cases->records.config, NULL,
                      "Write a line such as {\"id\": \"c1\", \"prompt\": \"…\", \"expect\": "
                      "{\"tool\": \"list_issues\"}}.",
                      "the file has no cases");
}

void cases_require_tools(struct cases *cases)
{
    size_t bare = 0;
    for (size_t i = 0; i < cases_count(cases); i++)
        bare += !cases->items[i].tools;
    bool is_all = bare == cases_count(cases);
    for (size_t i = 0; i < (is_all ? size_min(bare, 1) : cases_count(cases)); i++)
        if (!cases->items[i].tools)
            config_defect(&cases->records.config, cases->items[i].record,
                          "Add \"tools\", or give --tools FILE or the server's command after --.",
                          "%s tools to offer a model", is_all ? "no case has" : "the case has no");
}

size_t cases_label(const struct cases *cases, const struct select_case *item, struct span tool)
{
    size_t label = roster_find(&cases->labels, tool);
    bool is_offered = !item->tools || roster_find(&item->tools->names, tool) != ROSTER_ABSENT;
    return is_offered && label != ROSTER_ABSENT && label >= LABEL_FIRST_TOOL ? label
                                                                             : LABEL_UNKNOWN_TOOL;
}

void cases_free(struct cases *cases)
{
    for (size_t i = 0; i < cases_count(cases); i++)
        free_case(cases, &cases->items[i]);
    free(cases->items);
    roster_free(&cases->ids);
    roster_free(&cases->labels);
    list_free(&cases->notices);
    records_free(&cases->records);
    toolset_free(&cases->shared);
}
