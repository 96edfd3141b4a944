/*
 * Look-alike keys. A server whose decoder folds "Path" into "path" would act on a value that the
 * schema never saw, so finding one halts the run: under `not`, a mere failure would be a pass.
 */
#include "common/mcp/message.h"
#include "common/schema/check.h"

static bool decode_name(const struct visit *visit, const struct json *name)
{
    if (!visit_spend(visit, 2 + (name->escaped ? name->size : name->size / 32)))
        return false;
    buffer_clear(&visit->run->name);
    json_decode(name, &visit->run->name);
    return true;
}

/* Most comparisons end at the first letter. */
static uint64_t folding_cost(const struct json *key, const struct json *name)
{
    if (key->escaped)
        return key->size;
    unsigned first = (unsigned char)key->data[1];
    unsigned wanted = (unsigned char)name->data[1];
    bool differ = !name->escaped && (first | wanted) < 0x80 && (first | 0x20) != (wanted | 0x20);
    return differ ? 1 : size_min(key->size, name->size);
}

/* The name is the one that was decoded last. */
static bool screen_key(const struct visit *visit, const struct json *key, const struct json *name)
{
    struct run *run = visit->run;
    if (!visit_spend(visit, folding_cost(key, name)))
        return false;
    if (!message_is_lookalike(json_text(key, &run->text), buffer_string(&run->name)))
        return true;
    const char *cause = "could be mistaken for %v";
    return visit_halt(visit, SCHEMA_INVALID,
                      (struct fault){ .at = key, .cause = cause, .detail = name });
}

/* `names` is a list of them, or an object whose keys they are. */
static bool screen_object(const struct visit *visit, const struct json *object,
                          const struct json *names)
{
    if (!json_first(object))
        return true;
    JSON_EACH (name, names) {
        if (!decode_name(visit, name))
            return false;
        JSON_EACH (key, object)
            if (!screen_key(visit, key, name))
                return false;
    }
    return true;
}

bool screen_names(const struct visit *visit, const struct rule *rule)
{
    return screen_object(visit, visit->value, rule->value);
}

bool screen_dependencies(const struct visit *visit, const struct rule *rule)
{
    if (!json_first(visit->value))
        return true;
    JSON_EACH (name, rule->value)
        if (json_is(json_value_of(name), JSON_ARRAY)
            && !screen_object(visit, visit->value, json_value_of(name)))
            return false;
    return screen_names(visit, rule);
}

/* A constant reads every key that it has, at any depth; under propertyNames it is a key. */
static bool screen_value(const struct visit *visit, const struct json *value,
                         const struct json *constant)
{
    if (!visit_spend(visit, 1))
        return false;
    if (!value || value->type != constant->type)
        return true;
    if (value == visit->run->key)
        return decode_name(visit, constant) && screen_key(visit, value, constant);

    bool is_object = json_is(value, JSON_OBJECT);
    if (is_object && !screen_object(visit, value, constant))
        return false;
    const struct json *item = json_first(value);
    JSON_EACH (part, constant) {
        if (is_object ? !screen_value(visit, visit_member(visit, value, part), json_value_of(part))
                      : !screen_value(visit, item, part))
            return false;
        item = item && !is_object ? json_next(value, item) : NULL;
    }
    return true;
}

static bool has_keys(const struct visit *visit)
{
    return json_first(visit->value) || visit->value == visit->run->key;
}

bool screen_const(const struct visit *visit, const struct rule *rule)
{
    return !has_keys(visit) || screen_value(visit, visit->value, rule->value);
}

bool screen_enum(const struct visit *visit, const struct rule *rule)
{
    if (!has_keys(visit))
        return true;
    JSON_EACH (choice, rule->value)
        if (!screen_value(visit, visit->value, choice))
            return false;
    return true;
}
