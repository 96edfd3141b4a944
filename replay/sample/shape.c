#include "replay/sample/shape.h"

#include "common/json/number.h"
#include "common/json/pointer.h"

#define OPTIONS_MAX ((size_t)64)
#define NESTING_MAX 32

size_t odometer_pick(struct odometer *odometer, size_t count)
{
    if (count < 2 || odometer->used == ODOMETER_DIGITS)
        return 0;
    odometer->limits[odometer->used] = (uint8_t)size_min(count, OPTIONS_MAX);
    return odometer->digits[odometer->used++] % count;
}

bool odometer_advance(struct odometer *odometer)
{
    while (odometer->used > 0) {
        size_t last = --odometer->used;
        if (++odometer->digits[last] < odometer->limits[last]) {
            odometer->used = 0;
            return true;
        }
        odometer->digits[last] = 0;
    }
    return false;
}

bool shape_spend(struct shape_source *source, uint64_t steps)
{
    source->steps -= size_min(steps, source->steps);
    return source->steps > 0;
}

const struct json *shape_member(struct shape_source *source, const struct json *object,
                                struct span name)
{
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    JSON_EACH (key, object) {
        if (!shape_spend(source, 1 + key->size / 32))
            break;
        if (json_text_equals(key, name))
            return json_value_of(key);
    }
    return NULL;
}

static const struct json *keyword_of(struct shape_source *source, const struct json *schema,
                                     const char *keyword)
{
    return shape_member(source, schema, span_of(keyword));
}

/* Follows "#" and "#/pointer". What another reference asks is left to the validator. */
static const struct json *referent(struct shape_source *source, const struct json *schema)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *reference = keyword_of(source, schema, "$ref");
    if (!json_is(reference, JSON_STRING))
        return NULL;
    struct span text = json_text(reference, &scratch);
    if (!span_starts_with(text, "#") || !shape_spend(source, source->root->extent / 8))
        return NULL;
    return json_at(source->root, span_skip(text, 1));
}

void shape_add(struct shape *shape, const struct json *schema)
{
    for (size_t i = 0; i < shape->count; i++)
        if (shape->parts[i] == schema)
            return;
    if (schema && shape->count < SHAPE_PARTS_MAX)
        shape->parts[shape->count++] = schema;
}

static bool is_false(const struct json *schema)
{
    return json_is(schema, JSON_BOOLEAN) && !json_is_true(schema);
}

/* A branch that only allows null comes last: it exercises nothing. */
static void add_branch(struct shape *shape, const struct json *branches, struct odometer *odometer)
{
    size_t count = json_count(branches);
    if (count == 0)
        return;
    shape_spend(shape->source, count);
    size_t shift = json_text_is(keyword_of(shape->source, json_first(branches), "type"), "null");
    shape_add(shape, json_element(branches, (odometer_pick(odometer, count) + shift) % count));
}

bool shape_expand(struct shape *shape, struct odometer *odometer)
{
    struct shape_source *source = shape->source;
    for (size_t i = 0; i < shape->count; i++) {
        const struct json *part = shape->parts[i];
        if (is_false(part))
            return false;
        shape_add(shape, referent(source, part));
        const struct json *all = keyword_of(source, part, "allOf");
        JSON_EACH (schema, all) {
            if (shape_spend(source, 1))
                shape_add(shape, schema);
        }
        add_branch(shape, keyword_of(source, part, "anyOf"), odometer);
        add_branch(shape, keyword_of(source, part, "oneOf"), odometer);
        const struct json *condition = keyword_of(source, part, "if");
        if (condition && odometer_pick(odometer, 2) == 0) {
            shape_add(shape, condition);
            shape_add(shape, keyword_of(source, part, "then"));
        } else if (condition) {
            shape_add(shape, keyword_of(source, part, "else"));
        }
    }
    return shape_spend(source, 1);
}

const struct json *shape_keyword(const struct shape *shape, const char *keyword)
{
    const struct json *value = NULL;
    for (size_t i = 0; i < shape->count && !value; i++)
        value = keyword_of(shape->source, shape->parts[i], keyword);
    return value;
}

static size_t count_in(const struct shape *shape, size_t part, const char *keyword, size_t absent)
{
    int64_t count;
    const struct json *value = keyword_of(shape->source, shape->parts[part], keyword);
    return json_to_integer(value, &count) && count >= 0 ? (size_t)count : absent;
}

size_t shape_least(const struct shape *shape, const char *keyword)
{
    size_t least = 0;
    for (size_t i = 0; i < shape->count; i++) {
        size_t count = count_in(shape, i, keyword, 0);
        least = count > least ? count : least;
    }
    return least;
}

size_t shape_most(const struct shape *shape, const char *keyword)
{
    size_t most = SIZE_MAX;
    for (size_t i = 0; i < shape->count; i++)
        most = size_min(most, count_in(shape, i, keyword, SIZE_MAX));
    return most;
}

unsigned type_of_value(const struct json *value)
{
    static const unsigned types[] = {
        [JSON_NULL] = TYPE_NULL,     [JSON_BOOLEAN] = TYPE_BOOLEAN, [JSON_NUMBER] = TYPE_FRACTION,
        [JSON_STRING] = TYPE_STRING, [JSON_ARRAY] = TYPE_ARRAY,     [JSON_OBJECT] = TYPE_OBJECT,
    };
    bool whole = json_is(value, JSON_NUMBER) && json_number_is_whole(value);
    return whole ? TYPE_WHOLE : types[json_type_of(value)];
}

static unsigned type_named(const struct json *name)
{
    static const struct {
        const char *name;
        unsigned types;
    } names[] = {
        { "string", TYPE_STRING },
        { "integer", TYPE_WHOLE },
        { "object", TYPE_OBJECT },
        { "boolean", TYPE_BOOLEAN },
        { "array", TYPE_ARRAY },
        { "null", TYPE_NULL },
        { "number", TYPE_WHOLE | TYPE_FRACTION },
    };
    for (size_t i = 0; i < COUNT(names); i++)
        if (json_text_is(name, names[i].name))
            return names[i].types;
    return TYPE_ANY;
}

static unsigned unite_types(struct shape_source *source, const struct json *items,
                            unsigned (*type_of)(const struct json *item))
{
    if (!json_is(items, JSON_ARRAY) || !shape_spend(source, items->size / 8))
        return TYPE_ANY;
    unsigned types = 0;
    JSON_EACH (item, items) {
        types |= type_of(item);
    }
    return types;
}

/* What one schema says of types, apart from those that it refers to or combines. */
static unsigned own_types(struct shape_source *source, const struct json *schema)
{
    const struct json *type = keyword_of(source, schema, "type");
    const struct json *constant = keyword_of(source, schema, "const");
    return type_named(type) & unite_types(source, type, type_named)
        & (constant ? type_of_value(constant) : TYPE_ANY)
        & unite_types(source, keyword_of(source, schema, "enum"), type_of_value);
}

unsigned shape_types(const struct shape *shape)
{
    unsigned types = TYPE_ANY;
    for (size_t i = 0; i < shape->count; i++)
        types &= own_types(shape->source, shape->parts[i]);
    return types;
}

/* The types of a schema's instances, or with `name` those of one of their members. */
static unsigned allowed_types(struct shape_source *source, const struct json *schema,
                              const struct span *name, int nesting)
{
    if (is_false(schema))
        return 0;
    if (!json_is(schema, JSON_OBJECT) || nesting++ > NESTING_MAX || !shape_spend(source, 1))
        return TYPE_ANY;
    unsigned types = allowed_types(source, referent(source, schema), name, nesting);
    if (name) {
        const struct json *member =
            shape_member(source, keyword_of(source, schema, "properties"), *name);
        if (!member && !keyword_of(source, schema, "patternProperties"))
            member = keyword_of(source, schema, "additionalProperties");
        types &= allowed_types(source, member, NULL, nesting);
    } else {
        types &= own_types(source, schema);
    }
    static const char *const combiners[] = { "allOf", "anyOf", "oneOf" };
    for (size_t i = 0; i < COUNT(combiners); i++) {
        const struct json *branches = keyword_of(source, schema, combiners[i]);
        unsigned in_all = TYPE_ANY;
        unsigned in_any = branches ? 0 : TYPE_ANY;
        JSON_EACH (branch, branches) {
            unsigned in_branch = allowed_types(source, branch, name, nesting);
            in_all &= in_branch;
            in_any |= in_branch;
        }
        types &= i == 0 ? in_all : in_any;
    }
    return types;
}

unsigned shape_argument_types(struct shape_source *source, struct span name)
{
    return allowed_types(source, source->root, &name, 0);
}
