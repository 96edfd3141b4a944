#include "common/schema/compile.h"

#include "common/json/writer.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/utf8.h"

#include <stdarg.h>
#include <stdio.h>

#define SOURCE_SIZE_MAX (4 * MIB)
#define SOURCE_VALUES_MAX 200000
#define COMPILE_STEPS (UINT64_C(64) * 1000 * 1000)
#define QUOTE_SIZE 80

bool compile_defect(struct compiler *compiler, const struct json *at, const char *recovery,
                    const char *format, ...)
{
    struct schema_defect *defect = compiler->defect;
    defect->at = compiler->original + (at ? at - compiler->schema->root : 0);
    va_list values;
    va_start(values, format);
    vsnprintf(defect->message, sizeof(defect->message), format, values);
    va_end(values);
    defect->message[utf8_whole_size(span_of(defect->message))] = '\0';
    snprintf(defect->recovery, sizeof(defect->recovery), "%s", recovery);
    return false;
}

const char *compile_quote(struct compiler *compiler, const struct json *value)
{
    buffer_clear(&compiler->quoted);
    text_append_brief(&compiler->quoted, json_source(value), QUOTE_SIZE);
    return buffer_string(&compiler->quoted);
}

bool compile_spend(struct compiler *compiler, const struct json *at, uint64_t cost)
{
    return steps_take(&compiler->steps, cost)
        || compile_defect(compiler, at, "Use fewer references, identifiers or patterns.",
                          "the schema takes too much work to compile");
}

static const struct keyword *find_keyword(struct span name, enum draft drafts)
{
    for (size_t i = 0; i < schema_keyword_count; i++)
        if ((schema_keywords[i].drafts & drafts) && span_is(name, schema_keywords[i].name))
            return &schema_keywords[i];
    return NULL;
}

static bool refuse_unknown(struct compiler *compiler, const struct json *key, struct span name,
                           enum draft draft)
{
    if (find_keyword(name, DRAFT_ANY))
        return compile_defect(compiler, key, "Remove it, or name the other draft in \"$schema\".",
                              "%s is not a keyword of draft %s", compile_quote(compiler, key),
                              draft == DRAFT_7 ? "7" : "2020-12");

    struct suggestion nearest = { .typed = name };
    for (size_t i = 0; i < schema_keyword_count; i++)
        if (schema_keywords[i].drafts & draft)
            suggestion_offer(&nearest, schema_keywords[i].name);
    AUTO_FREE char *recovery = nearest.best
        ? string_format("Did you mean \"%s\"?", nearest.best)
        : string_copy("Put an argument under \"properties\", and begin a note's name with \"x-\".");
    return compile_defect(compiler, key, recovery, "%s is not a JSON Schema keyword",
                          compile_quote(compiler, key));
}

static int compare_rules(const void *a, const void *b)
{
    return (int)(((const struct rule *)a)->keyword - ((const struct rule *)b)->keyword);
}

static bool collect_rules(struct compiler *compiler, const struct json *object, struct node *node)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    bool strict = compiler->schema->options.strict;
    enum draft draft = node->resource->draft;
    const struct json *alone = draft == DRAFT_7 ? json_member(object, "$ref") : NULL;
    node->rules =
        memory_new(size_min(json_count(object), schema_keyword_count), sizeof(*node->rules));

    JSON_EACH (key, object) {
        struct span name = json_text(key, &scratch);
        const struct keyword *keyword = find_keyword(name, draft);
        const struct json *value = json_value_of(key);
        if (!keyword && strict && !span_starts_with(name, "x-"))
            return refuse_unknown(compiler, key, name, draft);
        if (!keyword)
            continue;
        if (!alone || value == alone || keyword->standing == STANDING_NOTE)
            node->rules[node->rule_count++] =
                (struct rule){ .keyword = keyword, .key = key, .value = value, .node = node };
        else if (strict)
            return compile_defect(compiler, key, "Put the two side by side in \"allOf\".",
                                  "draft 7 ignores \"%s\" beside \"$ref\"", keyword->name);
    }
    qsort(node->rules, node->rule_count, sizeof(*node->rules), compare_rules);
    return true;
}

static const struct rule *find_rule(const struct node *node, const char *name)
{
    for (size_t i = 0; name && i < node->rule_count; i++)
        if (strcmp(node->rules[i].keyword->name, name) == 0)
            return &node->rules[i];
    return NULL;
}

static bool require_effect(struct compiler *compiler, const struct rule *rule)
{
    const struct keyword *keyword = rule->keyword;
    if (keyword->standing == STANDING_UNENFORCED)
        return compile_defect(compiler, rule->key, "Remove it, or use \"pattern\" or \"enum\".",
                              "\"%s\" is only an annotation, and would enforce nothing",
                              keyword->name);
    if (keyword->standing != STANDING_DEPENDENT)
        return true;

    const struct rule *partner = rule->partners[0] ? rule->partners[0] : rule->partners[1];
    bool needs_list = strcmp(keyword->name, "additionalItems") == 0;
    if (partner && (!needs_list || json_is(partner->value, JSON_ARRAY)))
        return true;
    return compile_defect(compiler, rule->key, "Add the one, or remove the other.",
                          "\"%s\" does nothing without %s\"%s\"", keyword->name,
                          needs_list ? "a list in " : "", keyword->partners[0]);
}

static bool compile_rule(struct compiler *compiler, struct rule *rule)
{
    for (size_t i = 0; i < PARTNERS_MAX; i++)
        rule->partners[i] = find_rule(rule->node, rule->keyword->partners[i]);
    return (!compiler->schema->options.strict || require_effect(compiler, rule))
        && (!rule->keyword->read || rule->keyword->read(compiler, rule));
}

/* Recursion follows the text's nesting, never a reference, so the reader's limit bounds it. */
bool compile_node(struct compiler *compiler, const struct json *value, struct resource *outer)
{
    struct slot *slot = schema_slot(compiler->schema, value);
    if (slot->node)
        return true;
    if (!json_is(value, JSON_OBJECT) && !json_is(value, JSON_BOOLEAN))
        return compile_defect(compiler, value, "Write one such as {\"type\": \"string\"}.",
                              "a schema must be an object, true or false, not %s",
                              json_type_name(json_type_of(value)));

    struct node *node = slot->node = memory_new(1, sizeof(*node));
    node->source = value;
    if (!reference_identify(compiler, value, node, outer) || !collect_rules(compiler, value, node))
        return false;
    for (size_t i = 0; i < node->rule_count; i++)
        if (!compile_rule(compiler, &node->rules[i]))
            return false;
    return true;
}

static bool copy_source(struct compiler *compiler)
{
    struct schema *schema = compiler->schema;
    const struct json *original = compiler->original;
    if (original && (original->size > SOURCE_SIZE_MAX || original->extent > SOURCE_VALUES_MAX))
        return compile_defect(compiler, NULL, "Make it smaller.",
                              "the schema has more than %zu MiB, or %d keys and values",
                              SOURCE_SIZE_MAX / MIB, SOURCE_VALUES_MAX);

    /* The compact form loses lone surrogates. It must be sound too, but is not what is compiled. */
    json_put_value(&(struct json_writer){ .out = &schema->compact }, NULL, original);
    buffer_append(&schema->text, json_source(original));
    if (json_parse(&schema->reader, buffer_span(&schema->compact)))
        schema->root = json_parse(&schema->reader, buffer_span(&schema->text));
    if (!schema->root)
        return compile_defect(compiler, NULL, json_flaw_remedy(schema->reader.flaw),
                              "the schema cannot be read: %s",
                              json_flaw_cause(schema->reader.flaw));
    schema->slots = memory_new(schema->root->extent, sizeof(*schema->slots));
    return true;
}

struct schema *schema_compile(const struct json *root, struct schema_options options,
                              struct schema_defect *defect)
{
    struct schema *schema = memory_new(1, sizeof(*schema));
    schema->options = options;
    *defect = (struct schema_defect){ 0 };
    struct compiler compiler = {
        .schema = schema, .original = root, .defect = defect, .steps = COMPILE_STEPS
    };
    bool compiled = copy_source(&compiler) && compile_node(&compiler, schema->root, NULL)
        && reference_link_all(&compiler);
    free(compiler.references);
    buffer_free(&compiler.quoted);
    if (compiled)
        return schema;
    schema_free(schema);
    return NULL;
}

struct span schema_source(const struct schema *schema)
{
    return buffer_span(&schema->compact);
}

static void free_slot(struct slot *slot)
{
    pattern_free(&slot->pattern);
    if (!slot->node)
        return;
    for (size_t i = 0; i < slot->node->rule_count; i++)
        free(slot->node->rules[i].names);
    free(slot->node->rules);
    free(slot->node);
}

static void free_resource(struct resource *resource)
{
    for (size_t i = 0; i < resource->anchor_count; i++)
        free(resource->anchors[i].name);
    free(resource->anchors);
    free(resource->uri);
    free(resource);
}

void schema_free(struct schema *schema)
{
    if (!schema)
        return;
    for (size_t i = 0; schema->root && i < schema->root->extent; i++)
        free_slot(&schema->slots[i]);
    for (struct resource *next; schema->resources; schema->resources = next) {
        next = schema->resources->next;
        free_resource(schema->resources);
    }
    free(schema->slots);
    json_reader_free(&schema->reader);
    buffer_free(&schema->text);
    buffer_free(&schema->compact);
    free(schema);
}
