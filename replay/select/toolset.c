#include "replay/select/toolset.h"

#include "common/json/canonical.h"
#include "common/memory.h"

struct fingerprint fingerprint_of(const struct json *value)
{
    struct digest digest = json_canonical_digest(value);
    struct digest_text text = digest_format(&digest);
    struct fingerprint fingerprint = { 0 };
    memcpy(fingerprint.hex, text.hex, sizeof(fingerprint.hex) - 1);
    return fingerprint;
}

/* Another API's definition would otherwise pass for a tool that has no arguments. */
static bool check_dialect(struct config *config, const struct json *tool)
{
    static const char *const foreign[] = { "function", "parameters", "input_schema" };
    for (size_t i = 0; i < COUNT(foreign) && !json_member(tool, "inputSchema"); i++)
        if (json_member(tool, foreign[i]))
            return config_defect(config, tool,
                                 "Write {\"name\", \"description\", \"inputSchema\"}.",
                                 "a tool with \"%s\" is not in MCP's form", foreign[i]);
    return true;
}

static bool check_name(const struct toolset *toolset, struct config *config, const struct json *at,
                       const char *name)
{
    AUTO(roster_free) struct roster reserved = { 0 };
    labels_start(&reserved);
    if (!*name || list_has(&reserved.names, name))
        return config_defect(config, at, "Give it another name.", "a tool cannot be named \"%s\"",
                             name);
    return roster_find(&toolset->names, span_of(name)) == ROSTER_ABSENT
        || config_defect(config, at, "Remove or rename one.", "two tools are named \"%s\"", name);
}

static void add_tool(struct toolset *toolset, struct json_writer *writer, struct records *records,
                     const struct json *tool)
{
    struct config *config = &records->config;
    if (!config_expect(config, tool, JSON_OBJECT, "a tool") || !check_dialect(config, tool))
        return;
    const struct json *at = records_member(records, tool, "name", JSON_STRING);
    AUTO_FREE char *name = at ? config_string(config, at, "\"name\"") : NULL;
    const struct json *schema = json_member(tool, "inputSchema");
    if (schema)
        config_expect(config, schema, JSON_OBJECT, "\"inputSchema\"");
    if (!name || !check_name(toolset, config, at, name))
        return;
    size_t number = roster_add(&toolset->names, span_of(name));
    parameters_read(ARRAY_PUSH(toolset->parameters, number), schema);
    json_put_source(writer, NULL, json_source(tool));
}

static struct json_writer begin(struct toolset *toolset)
{
    struct json_writer writer = document_begin(&toolset->list);
    toolset->list.reader.wrapped = true;
    json_open_array(&writer, NULL);
    return writer;
}

static void finish(struct toolset *toolset, struct json_writer *writer, struct config *config)
{
    json_close_array(writer);
    if (document_parse(&toolset->list))
        toolset->fingerprint = fingerprint_of(toolset->list.root);
    else
        config_defect(config, NULL, "Offer fewer tools.", "the tools are too large");
}

void toolset_read(struct toolset *toolset, struct records *records, const struct json *list)
{
    struct json_writer writer = begin(toolset);
    JSON_EACH (tool, list)
        add_tool(toolset, &writer, records, tool);
    finish(toolset, &writer, &records->config);
}

void toolset_read_all(struct toolset *toolset, struct records *records)
{
    struct json_writer writer = begin(toolset);
    for (const struct json *record; (record = records_next(records));) {
        const struct json *list = json_member(json_member(record, "result") ?: record, "tools");
        if (!list)
            add_tool(toolset, &writer, records, record);
        else if (config_expect(&records->config, list, JSON_ARRAY, "\"tools\""))
            JSON_EACH (tool, list)
                add_tool(toolset, &writer, records, tool);
    }
    finish(toolset, &writer, &records->config);
    if (toolset->names.names.count == 0 && records->config.defects->total == 0)
        config_defect(&records->config, NULL, "Save the result of tools/list in it.",
                      "the file has no tools");
}

void toolset_free(struct toolset *toolset)
{
    for (size_t i = 0; i < toolset->names.names.count; i++)
        parameters_free(&toolset->parameters[i]);
    free(toolset->parameters);
    roster_free(&toolset->names);
    document_free(&toolset->list);
}
