#include "replay/audit/inputs.h"

#include "common/json/pointer.h"
#include "common/markers.h"
#include "common/memory.h"
#include "common/schema/schema.h"

#define ADJUSTED_MAX ((size_t)64)

static const struct recipe {
    bool every_property;
    size_t choice;
    size_t option; /* Counted from 1: a lone optional argument, for "either this or that". */
} recipes[RECIPE_COUNT] = {
    { false, 0, 0 }, { false, 1, 0 }, { true, 0, 0 },  { false, 2, 0 },
    { false, 3, 0 }, { false, 4, 0 }, { true, 1, 0 },  { true, 2, 0 },
    { false, 0, 1 }, { false, 1, 1 }, { false, 0, 2 },
};

static const char *const path_markers[] = MARKER_PATHS;
static const char *const command_markers[] = MARKER_COMMANDS;
static const char *const expression_markers[] = MARKER_EXPRESSIONS;

static const struct {
    const char *const *markers;
    size_t count;
    const char *names; /* Of the strings that get them, or NULL for all. */
} marked_probes[PROBE_KIND_TYPE] = {
    [PROBE_KIND_PATH] = { path_markers, COUNT(path_markers), NULL },
    [PROBE_KIND_COMMAND] = { command_markers, COUNT(command_markers), NULL },
    [PROBE_KIND_EXPRESSION] = { expression_markers, COUNT(expression_markers),
                                "expression,expr,formula,equation,calculation,condition" },
};

/* One making of a value. */
struct order {
    struct inputs *inputs;
    size_t choice;
    bool surveys;        /* It notes where the strings are. */
    const char *pointer; /* The string that becomes `marker`, or NULL. */
    const char *marker;
};

static const struct json *properties_of(const struct inputs *inputs)
{
    const struct json *properties = json_member(inputs->schema.root, "properties");
    return json_is(properties, JSON_OBJECT) ? properties : NULL;
}

static bool fill_slot(void *context, const struct specimen_slot *slot, struct buffer *text)
{
    const struct order *order = context;
    struct inputs *inputs = order->inputs;
    AUTO_FREE char *pointer = span_copy(slot->pointer);
    if (order->surveys && slot->ordinal == 0 && inputs->strings.count < PROBED_MAX)
        list_unite(&inputs->strings, pointer);
    if (order->pointer && strcmp(order->pointer, pointer) == 0) {
        buffer_append_string(text, order->marker);
        return true;
    }
    const struct json *property = json_member_named(properties_of(inputs), slot->name);
    if (!supply_string(inputs->supply, inputs->temper, slot, json_member(property, "description"),
                       order->choice, text))
        return false;
    if (slot->created && slot->role == ROLE_FILE)
        string_replace(&inputs->created, span_copy(buffer_span(text)));
    return true;
}

static struct specimen_options options_of(struct order *order, bool every_property)
{
    return (struct specimen_options){ every_property, buffer_span(&order->inputs->tool), fill_slot,
                                      order };
}

/* Replaces `out` with the object, in which the member has this JSON text, or is gone for none. */
static void copy_with(const struct json *object, struct span name, struct span value,
                      struct document *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct document copy = { 0 };
    struct json_writer writer = document_begin(&copy);
    json_open_object(&writer, NULL);
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL) {
        if (json_text_equals(key, name))
            continue;
        json_put_key(&writer, json_text(key, &scratch));
        json_put_source(&writer, NULL, json_source(json_value_of(key)));
    }
    if (value.size > 0) {
        json_put_key(&writer, name);
        json_put_source(&writer, NULL, value);
    }
    json_close_object(&writer);
    document_parse(&copy);
    document_free(out);
    *out = copy;
}

void inputs_start(struct inputs *inputs, struct supply *supply, const struct json *definition)
{
    *inputs = (struct inputs){ .supply = supply, .temper = temper_guess(definition) };
    json_decode(json_member(definition, "name"), &inputs->tool);
    const struct json *schema = json_member(definition, "inputSchema");
    struct schema_defect defect;

    /* What an older draft says of types and required members still holds under ours. */
    const char *const dropped[] = { "", "$schema" };
    for (size_t i = 0; i < COUNT(dropped) && !inputs->checker; i++) {
        copy_with(schema, span_of(dropped[i]), span_of(""), &inputs->schema);
        if (inputs->schema.root)
            inputs->checker =
                schema_compile(inputs->schema.root, (struct schema_options){ 0 }, &defect);
    }

    struct order order = { inputs, .surveys = true };
    AUTO(buffer_free) struct buffer unused = { 0 };
    struct error ignored;
    for (int every_property = 0; every_property <= 1; every_property++) {
        struct specimen_options options = options_of(&order, every_property);
        specimen_arguments(inputs->schema.root, &options, &unused, &ignored);
    }
}

static bool try_member(const struct inputs *inputs, struct span name, const char *value,
                       struct document *arguments)
{
    AUTO(document_free) struct document changed = { 0 };
    struct schema_failure failure;
    copy_with(arguments->root, name, span_of(value), &changed);
    if (schema_check(inputs->checker, changed.root, &failure) != SCHEMA_VALID)
        return false;
    copy_with(arguments->root, name, span_of(value), arguments);
    return true;
}

/* A tool that waits as long as it is told to should not wait long, nor a window be one pixel. */
static void adjust_numbers(const struct inputs *inputs, size_t choice, struct document *arguments)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t seen = 0;
    JSON_EACH (key, inputs->checker ? properties_of(inputs) : NULL) {
        const struct json *type = json_member(json_value_of(key), "type");
        if ((!json_text_is(type, "number") && !json_text_is(type, "integer"))
            || seen++ >= ADJUSTED_MAX)
            continue;
        struct span name = json_text(key, &scratch);
        const char *id = choice == 0 ? supply_id(inputs->supply, inputs->temper, name) : NULL;
        if (id && json_member_named(arguments->root, name))
            try_member(inputs, name, id, arguments);
        else if (role_mentions(name, "width,height") && json_member_named(arguments->root, name))
            try_member(inputs, name, "640", arguments);
        else if (role_mentions(name, "duration,delay,wait,sleep,seconds,time")
                 && !try_member(inputs, name, "0.01", arguments))
            try_member(inputs, name, "1", arguments);
    }
}

static void add_option(struct order *order, size_t option, struct document *arguments)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer value = { 0 };
    struct specimen_options options = options_of(order, false);
    struct error ignored;
    JSON_EACH (key, option > 0 && order->inputs->checker ? properties_of(order->inputs) : NULL) {
        struct span name = json_text(key, &scratch);
        if (json_member_named(arguments->root, name) || --option > 0)
            continue;
        if (specimen_argument(order->inputs->schema.root, name, &options, &value, &ignored))
            try_member(order->inputs, name, buffer_string(&value), arguments);
        return;
    }
}

/* Where a schema refuses our paths, the usual example of a folder is the working one. */
static bool names_real_folder(const struct inputs *inputs, const struct document *arguments)
{
    return inputs->temper >= TEMPER_HARMS && inputs->supply->ground->workspace.live
        && span_contains(buffer_span(&arguments->text), span_of("\".\""));
}

void inputs_valid(struct inputs *inputs, size_t recipe, struct document *out)
{
    struct order order = { inputs, .choice = recipes[recipe].choice };
    struct specimen_options options = options_of(&order, recipes[recipe].every_property);
    struct error ignored;
    free(take_string(&inputs->created));
    document_begin(out);
    bool made = specimen_arguments(inputs->schema.root, &options, &out->text, &ignored)
        && json_is(document_parse(out), JSON_OBJECT);
    if (made) {
        add_option(&order, recipes[recipe].option, out);
        adjust_numbers(inputs, order.choice, out);
    }
    if (!made || names_real_folder(inputs, out))
        copy_with(NULL, span_of(""), span_of(""), out);
}

bool inputs_has_options(const struct inputs *inputs)
{
    return json_count(properties_of(inputs))
        > json_count(json_member(inputs->schema.root, "required"));
}

size_t inputs_probe_count(const struct inputs *inputs, enum probe_kind kind)
{
    if (kind == PROBE_KIND_TYPE)
        return size_min(json_count(properties_of(inputs)), PROBED_MAX);
    return inputs->strings.count * marked_probes[kind].count;
}

static bool make_wrong_type(const struct inputs *inputs, size_t index, struct buffer *name,
                            struct buffer *value)
{
    struct error ignored;
    JSON_EACH (key, properties_of(inputs))
        if (index-- == 0)
            json_decode(key, name);
    if (!specimen_wrong_type(inputs->schema.root, buffer_span(name), value, &ignored))
        return false;

    /* An author who quotes every string may still trust a number to be one. */
    if (span_starts_with(buffer_span(value), "\"")) {
        value->size = 0;
        json_put_string(&(struct json_writer){ .out = value }, NULL, command_markers[0]);
    }
    return true;
}

/* Optional members are filled in only where the marker needs one, as each may fail the call. */
static bool make_marked(struct order *order, struct buffer *name, struct buffer *value)
{
    struct span pointer = span_of(order->pointer);
    struct error ignored;
    if (!json_pointer_step(&pointer, name))
        return false;
    for (int every_property = 0; every_property <= 1; every_property++) {
        struct specimen_options options = options_of(order, every_property);
        value->size = 0;
        if (specimen_argument(order->inputs->schema.root, buffer_span(name), &options, value,
                              &ignored)
            && span_contains(buffer_span(value), span_of(order->marker)))
            return true;
    }
    return false;
}

bool inputs_probe(struct inputs *inputs, size_t recipe, enum probe_kind kind, size_t index,
                  struct document *out)
{
    AUTO(buffer_free) struct buffer name = { 0 };
    AUTO(buffer_free) struct buffer value = { 0 };
    struct order order = { inputs, .choice = recipes[recipe].choice };
    if (kind != PROBE_KIND_TYPE) {
        const char *names = marked_probes[kind].names;
        order.pointer = inputs->strings.items[index % inputs->strings.count];
        order.marker = marked_probes[kind].markers[index / inputs->strings.count];
        if (names && !role_mentions(span_of(order.pointer), names))
            return false;
    }
    if (!(order.marker ? make_marked(&order, &name, &value)
                       : make_wrong_type(inputs, index, &name, &value)))
        return false;
    inputs_valid(inputs, recipe, out);
    copy_with(out->root, buffer_span(&name), buffer_span(&value), out);
    return out->root && !names_real_folder(inputs, out);
}

void inputs_free(struct inputs *inputs)
{
    buffer_free(&inputs->tool);
    document_free(&inputs->schema);
    schema_free(inputs->checker);
    list_free(&inputs->strings);
    free(inputs->created);
}
