#include "replay/oracle/toolbox.h"

#include "common/json/writer.h"
#include "common/memory.h"

static struct listed_tool *find(const struct toolbox *toolbox, size_t trace, struct span name)
{
    for (size_t i = 0; i < toolbox->count; i++)
        if (toolbox->items[i].trace == trace && span_is(name, toolbox->items[i].name))
            return &toolbox->items[i];
    return NULL;
}

static void keep(struct toolbox *toolbox, size_t trace, const struct json *definition)
{
    AUTO_FREE char *name = json_copy_text(json_member(definition, "name"));
    if (!name)
        return;

    /* A definition that is listed again counts again, which bounds the time as well. */
    toolbox->bytes += definition->size + definition->extent * sizeof(struct json) + toolbox->count;
    toolbox->incomplete |=
        toolbox->count == TOOLBOX_TOOLS_MAX || toolbox->bytes > TOOLBOX_BYTES_MAX;
    if (toolbox->incomplete)
        return;
    struct listed_tool *tool = find(toolbox, trace, span_of(name));
    if (!tool) {
        tool = ARRAY_PUSH(toolbox->items, toolbox->count);
        *tool = (struct listed_tool){ .name = take_string(&name), .trace = trace };
    }
    buffer_clear(&tool->text);
    json_put_value(&(struct json_writer){ .out = &tool->text }, NULL, definition);
    tool->definition = json_parse(&tool->reader, buffer_span(&tool->text));
}

static bool answers_listing(const struct toolbox *toolbox, const struct trace_record *record)
{
    if (!record->has_request || record->request == 0)
        return false;
    for (size_t i = 0; i < COUNT(toolbox->asked); i++)
        if (toolbox->asked[i] == record->request)
            return record->to == RECORD_CLIENT && record->passed;
    return false;
}

void toolbox_feed(struct toolbox *toolbox, size_t trace, const struct trace_record *record)
{
    if (record->seq == 0)
        memset(toolbox->asked, 0, sizeof(toolbox->asked));
    if (record->kind != RECORD_MESSAGE)
        return;
    const struct json *fields = record->fields;
    if (record->from == RECORD_CLIENT) {
        const struct json *message = embedded_message(&toolbox->message, record);
        if (json_text_is(json_member(message, "method"), "tools/list"))
            toolbox->asked[toolbox->asked_count++ % COUNT(toolbox->asked)] = record->seq;
    } else if (answers_listing(toolbox, record)) {
        bool rewritten = json_text_is(json_member(fields, "action"), "rewritten");
        const struct json *reply =
            embedded_read(&toolbox->message, fields, rewritten ? "sent" : "msg");
        const struct json *tools = json_member(json_member(reply, "result"), "tools");
        JSON_EACH (definition, json_is(tools, JSON_ARRAY) ? tools : NULL)
            keep(toolbox, trace, definition);
    }
}

const struct json *toolbox_find(const struct toolbox *toolbox, size_t trace, struct span name)
{
    const struct listed_tool *tool = find(toolbox, trace, name);
    return tool ? tool->definition : NULL;
}

void toolbox_free(struct toolbox *toolbox)
{
    for (size_t i = 0; i < toolbox->count; i++) {
        free(toolbox->items[i].name);
        buffer_free(&toolbox->items[i].text);
        json_reader_free(&toolbox->items[i].reader);
    }
    free(toolbox->items);
    embedded_free(&toolbox->message);
}
