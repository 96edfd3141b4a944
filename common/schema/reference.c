/* Identifiers and anchors, and the references that lead to them. */
#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/schema/compile.h"
#include "common/schema/locator.h"

#define URI_SIZE_MAX ((size_t)2048)

/* The base of a schema that has no `$id`. */
#define UNNAMED "unnamed:/"

struct location {
    struct buffer uri;
    struct buffer fragment;
};

static void location_free(struct location *location)
{
    buffer_free(&location->uri);
    buffer_free(&location->fragment);
}

/* What one comparison with this text may cost. */
static uint64_t comparison_cost(struct span text)
{
    return 1 + text.size / 32;
}

static bool locate(struct compiler *compiler, const struct json *reference, const char *base,
                   struct location *location)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = json_text(reference, &scratch);
    if (json_is(reference, JSON_STRING))
        locator_resolve(span_of(base), text, &location->uri, &location->fragment);
    size_t size = location->uri.size + location->fragment.size;
    if (size == 0 || size > URI_SIZE_MAX || span_has(text, '\0'))
        return compile_defect(compiler, reference, "Write one such as \"#/$defs/name\".",
                              "%s is not a URI of at most %zu bytes",
                              compile_quote(compiler, reference), URI_SIZE_MAX);
    return compile_spend(compiler, reference, 4 * size);
}

/* These two searches only run up a bill. The caller's next compile_spend presents it. */
static struct resource *find_resource(struct compiler *compiler, struct span uri)
{
    struct resource *resource = compiler->schema->resources;
    for (; resource && !span_is(uri, resource->uri); resource = resource->next)
        steps_take(&compiler->steps, comparison_cost(span_of(resource->uri)));
    return resource;
}

static const struct anchor *find_anchor(struct compiler *compiler, const struct resource *resource,
                                        struct span name)
{
    for (size_t i = 0; i < resource->anchor_count; i++) {
        struct span known = span_of(resource->anchors[i].name);
        if (span_equals(name, known))
            return &resource->anchors[i];
        steps_take(&compiler->steps, comparison_cost(known));
    }
    return NULL;
}

static bool refuse_repeat(struct compiler *compiler, const struct json *at)
{
    return compile_defect(compiler, at, "Give each its own name.", "%s names two schemas",
                          compile_quote(compiler, at));
}

static bool add_anchor(struct compiler *compiler, const struct json *at, struct resource *resource,
                       struct span name, struct anchor anchor)
{
    if (name.size == 0 || name.size > URI_SIZE_MAX || name.data[0] == '/' || span_has(name, '\0'))
        return compile_defect(compiler, at, "Use letters, digits, \"-\" and \"_\".",
                              "%s cannot name an anchor", compile_quote(compiler, at));
    const struct anchor *known = find_anchor(compiler, resource, name);
    if (known && known->target != anchor.target)
        return refuse_repeat(compiler, at);
    anchor.name = span_copy(name);
    *ARRAY_PUSH(resource->anchors, resource->anchor_count) = anchor;
    return compile_spend(compiler, at, 1);
}

static bool read_draft(struct compiler *compiler, const struct json *name, enum draft *draft)
{
    if (!name)
        return true;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span uri = json_text(name, &scratch);
    uri.size -= span_ends_with(uri, "#");
    if (span_starts_with(uri, "http"))
        uri = span_skip(uri, strlen(span_starts_with(uri, "https") ? "https" : "http"));
    bool is_7 = span_is(uri, "://json-schema.org/draft-07/schema");
    *draft = is_7 ? DRAFT_7 : DRAFT_2020;
    if (is_7 || span_is(uri, "://json-schema.org/draft/2020-12/schema"))
        return true;
    compiler->defect->unsupported = json_is(name, JSON_STRING);
    return compile_defect(compiler, name, "Write the schema in draft 2020-12 or draft 7.",
                          "the metaschema %s is not supported", compile_quote(compiler, name));
}

static struct resource *add_resource(struct schema *schema, struct span uri,
                                     const struct json *root, enum draft draft)
{
    struct resource *resource = memory_new(1, sizeof(*resource));
    *resource = (struct resource){
        .uri = span_copy(uri), .root = root, .draft = draft, .next = schema->resources
    };
    schema->resources = resource;
    return resource;
}

bool reference_identify(struct compiler *compiler, const struct json *value, struct node *node,
                        struct resource *outer)
{
    enum draft given = compiler->schema->options.draft7 ? DRAFT_7 : DRAFT_2020;
    enum draft draft = outer ? outer->draft : given;
    const struct json *metaschema = json_member(value, "$schema");
    if (!read_draft(compiler, metaschema, &draft))
        return false;

    AUTO(location_free) struct location location = { 0 };
    const char *base = outer ? outer->uri : UNNAMED;
    bool ignored = draft == DRAFT_7 && json_member(value, "$ref");
    const struct json *id = ignored ? NULL : json_member(value, "$id");
    if (id && !locate(compiler, id, base, &location))
        return false;

    struct span uri = id ? buffer_span(&location.uri) : span_of(base);
    bool is_inner = outer && span_is(uri, base);
    if (is_inner && draft != outer->draft)
        return compile_defect(compiler, metaschema, "Give it one, or remove \"$schema\".",
                              "a subschema of another draft needs an \"$id\" of its own");
    if (!is_inner && find_resource(compiler, uri))
        return refuse_repeat(compiler, id);
    node->resource = is_inner ? outer : add_resource(compiler->schema, uri, value, draft);

    /* Generators often put a subschema's own pointer here, which says nothing new. */
    struct span name = buffer_span(&location.fragment);
    if (name.size == 0 || name.data[0] == '/')
        return compile_spend(compiler, value, 1);
    if (draft != DRAFT_7)
        return compile_defect(compiler, id, "Name the subschema with \"$anchor\".",
                              "\"$id\" cannot have a fragment in draft 2020-12");
    return add_anchor(compiler, id, node->resource, name, (struct anchor){ .target = value });
}

static bool read_any_anchor(struct compiler *compiler, const struct rule *rule, bool dynamic)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return add_anchor(compiler, rule->value, rule->node->resource, json_text(rule->value, &scratch),
                      (struct anchor){ .target = rule->node->source, .dynamic = dynamic });
}

bool read_anchor(struct compiler *compiler, struct rule *rule)
{
    return read_any_anchor(compiler, rule, false);
}

bool read_dynamic_anchor(struct compiler *compiler, struct rule *rule)
{
    return read_any_anchor(compiler, rule, true);
}

bool read_reference(struct compiler *compiler, struct rule *rule)
{
    compiler->references =
        memory_extend(compiler->references, compiler->reference_count, sizeof(struct rule *));
    compiler->references[compiler->reference_count++] = rule;
    return true;
}

static const struct json *find_child(struct compiler *compiler, const struct json *parent,
                                     struct span step)
{
    size_t index = 0;
    bool is_list = json_is(parent, JSON_ARRAY);
    if (is_list && !json_pointer_index(step, &index))
        return NULL;
    JSON_EACH (item, parent) {
        steps_take(&compiler->steps, is_list ? 1 : 1 + item->size / 8);
        if (is_list ? index-- == 0 : json_text_equals(item, step))
            return is_list ? item : json_value_of(item);
    }
    return NULL;
}

/* Leaves in `resource` the innermost one that the pointer passes through. */
static const struct json *follow_pointer(struct compiler *compiler, struct span pointer,
                                         struct resource **resource)
{
    AUTO(buffer_free) struct buffer step = { 0 };
    const struct json *at = json_pointer_is_valid(pointer) ? (*resource)->root : NULL;
    while (at && json_pointer_step(&pointer, &step)) {
        const struct node *node = schema_slot(compiler->schema, at)->node;
        if (node)
            *resource = node->resource;
        at = find_child(compiler, at, buffer_span(&step));
    }
    return at;
}

static bool link_rule(struct compiler *compiler, struct rule *rule)
{
    AUTO(location_free) struct location location = { 0 };
    if (!locate(compiler, rule->value, rule->node->resource->uri, &location))
        return false;
    struct resource *resource = find_resource(compiler, buffer_span(&location.uri));
    if (!resource) {
        compiler->defect->unsupported = true;
        return compile_defect(compiler, rule->value, "Copy that schema into \"$defs\".",
                              "%s is in another document, and nothing is ever fetched",
                              compile_quote(compiler, rule->value));
    }

    struct span fragment = buffer_span(&location.fragment);
    bool is_pointer = fragment.size == 0 || fragment.data[0] == '/';
    const struct anchor *anchor = is_pointer ? NULL : find_anchor(compiler, resource, fragment);
    if (is_pointer)
        rule->target = follow_pointer(compiler, fragment, &resource);
    else if (anchor)
        rule->target = anchor->target;
    if (!rule->target)
        return compile_defect(compiler, rule->value, "Check its spelling, or add what it names.",
                              "%s leads nowhere", compile_quote(compiler, rule->value));
    if (anchor && anchor->dynamic)
        rule->dynamic_name = anchor->name;

    /* A pointer may lead under an unknown keyword, where nothing has been compiled yet. */
    return compile_spend(compiler, rule->value, 1)
        && compile_node(compiler, rule->target, resource);
}

bool reference_link_all(struct compiler *compiler)
{
    for (size_t i = 0; i < compiler->reference_count; i++)
        if (!link_rule(compiler, compiler->references[i]))
            return false;
    return true;
}
