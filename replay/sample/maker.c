#include "replay/sample/maker.h"

#include "common/json/pointer.h"
#include "common/list.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/sample/scalar.h"

#define DEPTH_MAX 32
#define VALUE_SIZE_MAX MIB
#define VALUE_STEPS 20

/* What was chosen in one place. */
struct choice {
    uint64_t key; /* Stands for the place, and for the choices made around it. */
    char *pointer;
    struct odometer odometer;
};

struct place {
    const struct place *around;
    struct shape shape;
    struct span name;
    size_t ordinal;
    size_t depth;
    uint64_t key;
    struct odometer odometer;
};

static bool make_value(struct maker *maker, struct place *place, struct json_writer *writer);

static uint64_t mix(uint64_t key, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        key = (key ^ (unsigned char)bytes.data[i]) * UINT64_C(0x100000001B3);
    return key + 1;
}

static struct place place_within(const struct place *around, struct span step)
{
    struct span chosen = { (const char *)around->odometer.digits, ODOMETER_DIGITS };
    return (struct place){ .around = around,
                           .shape.source = around->shape.source,
                           .name = around->name,
                           .ordinal = around->ordinal,
                           .depth = around->depth + 1,
                           .key = mix(mix(around->key, chosen), step) };
}

static void forget_choices(struct maker *maker, size_t kept)
{
    while (maker->made_count > kept)
        free(maker->made[--maker->made_count].pointer);
}

/* Writes a member or an element, or leaves the text as it was. */
static bool make_child(struct maker *maker, struct place *child, struct span step, bool keyed,
                       struct json_writer *writer)
{
    struct json_writer before = *writer;
    size_t size = writer->out->size;
    size_t pointer_size = maker->pointer.size;
    json_pointer_append(&maker->pointer, step);
    if (keyed)
        json_put_key(writer, step);
    bool made = make_value(maker, child, writer);
    maker->pointer.size = pointer_size;
    if (!made) {
        *writer = before;
        writer->out->size = size;
    }
    return made;
}

static const struct json *part_keyword(const struct place *place, size_t part, const char *keyword)
{
    return shape_member(place->shape.source, place->shape.parts[part], span_of(keyword));
}

static bool make_member(struct maker *maker, const struct place *place, struct span name,
                        struct json_writer *writer)
{
    struct place child = place_within(place, name);
    child.name = name;
    for (size_t i = 0; i < place->shape.count; i++) {
        const struct json *patterned = json_first(part_keyword(place, i, "patternProperties"));
        const struct json *schema =
            shape_member(&maker->source, part_keyword(place, i, "properties"), name);
        if (!schema)
            schema = patterned ? json_value_of(patterned)
                               : part_keyword(place, i, "additionalProperties");
        shape_add(&child.shape, schema);
    }
    return make_child(maker, &child, name, true, writer);
}

/* Gathers the names under "required", or the keys of "properties". */
static void gather_names(const struct place *place, const char *keyword, struct list *names)
{
    for (size_t i = 0; i < place->shape.count; i++) {
        const struct json *holder = part_keyword(place, i, keyword);
        JSON_EACH (item, holder) {
            if (!shape_spend(place->shape.source, 1 + (names->count + 1) * item->size / 32))
                return;
            AUTO_FREE char *name = json_copy_text(item);
            if (name)
                list_unite(names, name);
        }
    }
}

static bool make_object(struct maker *maker, struct place *place, struct json_writer *writer)
{
    AUTO(list_free) struct list names = { 0 };
    gather_names(place, "required", &names);
    if (maker->wanted && !place->around) {
        AUTO_FREE char *wanted = span_copy(*maker->wanted);
        list_unite(&names, wanted);
    }
    size_t required = names.count;
    gather_names(place, "properties", &names);
    size_t least = shape_least(&place->shape, "minProperties");
    for (size_t i = names.count; i < least && shape_spend(&maker->source, VALUE_STEPS); i++)
        list_take(&names, string_format("key%zu", i + 1));

    bool other_way = names.count > required && odometer_pick(&place->odometer, 2) == 1;
    bool every = maker->options->every_property != other_way;
    size_t goal = every ? shape_most(&place->shape, "maxProperties") : least;
    size_t count = 0;
    json_open_object(writer, NULL);
    for (size_t i = 0; i < names.count && (i < required || count < goal); i++) {
        bool made = make_member(maker, place, span_of(names.items[i]), writer);
        if (!made && i < required)
            return false;
        count += made;
    }
    json_close_object(writer);
    return count >= least;
}

static bool make_element(struct maker *maker, const struct place *place, size_t index,
                         struct json_writer *writer)
{
    AUTO_FREE char *step = string_format("%zu", index);
    struct place child = place_within(place, span_of(step));
    child.ordinal += index;
    for (size_t i = 0; i < place->shape.count; i++) {
        const struct json *first = part_keyword(place, i, "prefixItems");
        const struct json *rest = part_keyword(place, i, "items");
        if (json_is(rest, JSON_ARRAY)) {
            first = rest;
            rest = part_keyword(place, i, "additionalItems");
        }
        shape_add(&child.shape, json_element(first, index) ?: rest);
        if (index == 0 || index < shape_least(&place->shape, "minContains"))
            shape_add(&child.shape, part_keyword(place, i, "contains"));
    }
    return make_child(maker, &child, span_of(step), false, writer);
}

/* An empty list exercises little, so it has one element where it may. */
static bool make_array(struct maker *maker, struct place *place, struct json_writer *writer)
{
    const struct shape *shape = &place->shape;
    size_t least = shape_least(shape, "minItems");
    size_t goal = shape_least(shape, "minContains") ?: 1;
    const struct json *tuple = shape_keyword(shape, "prefixItems") ?: shape_keyword(shape, "items");
    if (json_is(tuple, JSON_ARRAY) && shape_spend(&maker->source, tuple->extent))
        goal = json_count(tuple);
    goal = size_min(goal, shape_most(shape, "maxItems"));
    if (goal <= least || odometer_pick(&place->odometer, 2) == 1)
        goal = least;
    json_open_array(writer, NULL);
    size_t count = 0;
    while (count < goal && make_element(maker, place, count, writer))
        count++;
    json_close_array(writer);
    return count >= least;
}

static bool make_listed(struct place *place, const struct json *values, struct json_writer *writer)
{
    size_t count = json_count(values);
    if (count == 0 || !shape_spend(place->shape.source, values->size / 8))
        return false;
    const struct json *usual = shape_keyword(&place->shape, "default");
    size_t first = 0;
    for (const struct json *item = json_first(values); usual && item && !json_same(item, usual);
         item = json_next(values, item))
        first++;
    size_t index = (first + place->ordinal + odometer_pick(&place->odometer, count)) % count;
    const struct json *value = json_element(values, index);
    json_put_value(writer, NULL, value);
    return type_of_value(value) & shape_types(&place->shape);
}

/* Picks among the types that are allowed. Where several are, the keywords hint at the first. */
static unsigned pick_type(struct place *place)
{
    static const unsigned order[] = { TYPE_STRING,  TYPE_WHOLE | TYPE_FRACTION,
                                      TYPE_BOOLEAN, TYPE_OBJECT,
                                      TYPE_ARRAY,   TYPE_NULL };
    static const struct {
        const char *keyword;
        unsigned type;
    } hints[] = { { "properties", TYPE_OBJECT },
                  { "required", TYPE_OBJECT },
                  { "items", TYPE_ARRAY },
                  { "minimum", TYPE_WHOLE },
                  { "maximum", TYPE_WHOLE } };
    unsigned allowed = shape_types(&place->shape) & (place->around ? TYPE_ANY : TYPE_OBJECT);
    unsigned hinted = 0;
    for (size_t i = 0; i < COUNT(hints) && !hinted; i++)
        hinted = shape_keyword(&place->shape, hints[i].keyword) ? hints[i].type : 0;

    unsigned types[COUNT(order)] = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < 2 * COUNT(order); i++) {
        unsigned type = order[i % COUNT(order)];
        if ((type & allowed) && ((type & hinted) != 0) == (i < COUNT(order)))
            types[count++] = type;
    }
    return types[odometer_pick(&place->odometer, count)];
}

static bool make_string(struct maker *maker, struct place *place, struct json_writer *writer)
{
    const struct place *around = place->around;
    bool in_list = around && around->name.data == place->name.data;
    struct specimen_slot slot = { .name = place->name,
                                  .pointer = buffer_span(&maker->pointer),
                                  .ordinal = place->ordinal };
    return scalar_string(&place->shape, &place->odometer, slot,
                         in_list ? shape_keyword(&around->shape, "description") : NULL,
                         maker->options, writer);
}

/* Whether the place has all the schemas of one around it, so that going on would never end. */
static bool recurs(const struct place *place)
{
    const struct shape *shape = &place->shape;
    for (const struct place *outer = place->around; outer; outer = outer->around)
        if (shape->count > 0 && outer->shape.count == shape->count
            && memcmp(outer->shape.parts, shape->parts, sizeof(shape->parts)) == 0)
            return true;
    return false;
}

static bool make_chosen(struct maker *maker, struct place *place, struct json_writer *writer)
{
    if (!shape_expand(&place->shape, &place->odometer) || recurs(place))
        return false;
    const struct json *constant = shape_keyword(&place->shape, "const");
    const struct json *listed = shape_keyword(&place->shape, "enum");
    if (constant) {
        json_put_value(writer, NULL, constant);
        return shape_spend(&maker->source, constant->size);
    }
    if (listed)
        return make_listed(place, listed, writer);
    switch (pick_type(place)) {
    case TYPE_STRING:
        return make_string(maker, place, writer);
    case TYPE_WHOLE | TYPE_FRACTION:
        return scalar_number(&place->shape, &place->odometer, place->ordinal, writer);
    case TYPE_BOOLEAN: {
        size_t flips = place->ordinal + odometer_pick(&place->odometer, 2);
        bool usual = json_is_true(shape_keyword(&place->shape, "default"));
        json_put_boolean(writer, NULL, usual != (flips % 2 == 1));
        return true;
    }
    case TYPE_OBJECT:
        return make_object(maker, place, writer);
    case TYPE_ARRAY:
        return make_array(maker, place, writer);
    case TYPE_NULL:
        json_put_null(writer, NULL);
        return true;
    default:
        return false;
    }
}

/* Goes past the choices that were refused here. False where that was all of them. */
static bool resume(const struct maker *maker, struct place *place)
{
    for (size_t i = maker->refused_count; i-- > 0;) {
        if (maker->refused[i].key == place->key) {
            place->odometer = maker->refused[i].odometer;
            return odometer_advance(&place->odometer);
        }
    }
    return true;
}

static bool make_value(struct maker *maker, struct place *place, struct json_writer *writer)
{
    const struct shape given = place->shape;
    const struct json_writer before = *writer;
    size_t size = writer->out->size;
    size_t kept = maker->made_count;
    bool more = place->depth <= DEPTH_MAX && size <= VALUE_SIZE_MAX && resume(maker, place);
    for (; more && shape_spend(&maker->source, VALUE_STEPS + maker->pointer.size);
         more = odometer_advance(&place->odometer)) {
        if (make_chosen(maker, place, writer)) {
            *ARRAY_PUSH(maker->made, maker->made_count) =
                (struct choice){ place->key, string_copy(buffer_string(&maker->pointer)),
                                 place->odometer };
            return true;
        }
        forget_choices(maker, kept);
        place->shape = given;
        *writer = before;
        writer->out->size = size;
    }
    /* The innermost place is the one to name. */
    if (!span_starts_with(buffer_span(&maker->stuck), buffer_string(&maker->pointer))) {
        maker->stuck.size = 0;
        buffer_append(&maker->stuck, buffer_span(&maker->pointer));
    }
    return false;
}

bool maker_run(struct maker *maker)
{
    forget_choices(maker, 0);
    maker->value.size = 0;
    struct json_writer writer = { .out = &maker->value };
    struct place top = { .shape.source = &maker->source, .name = span_of("") };
    shape_add(&top.shape, maker->source.root);
    return make_value(maker, &top, &writer);
}

void maker_refuse(struct maker *maker, const char *pointer)
{
    /* A place is listed after those within it, so the first that holds the pointer is nearest. */
    for (size_t i = 0; i < maker->made_count; i++) {
        const struct choice *choice = &maker->made[i];
        if (!choice->pointer[0] || path_within(span_of(pointer), choice->pointer)) {
            *ARRAY_PUSH(maker->refused, maker->refused_count) =
                (struct choice){ choice->key, NULL, choice->odometer };
            return;
        }
    }
}

void maker_free(struct maker *maker)
{
    forget_choices(maker, 0);
    free(maker->made);
    free(maker->refused);
    buffer_free(&maker->value);
    buffer_free(&maker->stuck);
    buffer_free(&maker->pointer);
}
