#include "replay/oracle/check.h"

#include "common/memory.h"
#include "common/text.h"

static void read_check(struct check *check, const struct scope *scope, const struct json *object,
                       const char *const *also, const struct reference *outer);

static const struct check_operator *find_operator(const struct json *key)
{
    const struct check_operator *op = check_operators;
    while (op->name && !json_text_is(key, op->name))
        op++;
    return op->name ? op : NULL;
}

static bool accept_key(struct config *config, const struct json *key, const char *const *also)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct suggestion suggestion = { .typed = json_text(key, &scratch) };
    if (span_is(suggestion.typed, "at"))
        return true;
    suggestion_offer(&suggestion, "at");
    for (; *also; also++) {
        if (span_is(suggestion.typed, *also))
            return true;
        suggestion_offer(&suggestion, *also);
    }
    for (const struct check_operator *op = check_operators; op->name; op++)
        suggestion_offer(&suggestion, op->name);
    config_unknown_key(config, key, suggestion.best);
    return false;
}

static char *advise_operators(void)
{
    AUTO(buffer_free) struct buffer names = { 0 };
    for (const struct check_operator *op = check_operators; op->name; op++)
        if (op->shape != OPERAND_RESERVED)
            buffer_format(&names, "%s%s", names.size ? ", " : "", op->name);
    return string_format("Use one of: %s.", buffer_string(&names));
}

/* The key of the object's one operator; or NULL, with a defect. */
static const struct json *choose_operator(struct config *config, const struct json *object,
                                          const char *const *also)
{
    const struct json *chosen = NULL;
    bool all_known = true;
    JSON_EACH (key, object) {
        if (!find_operator(key))
            all_known &= accept_key(config, key, also);
        else if (chosen)
            config_defect(config, key, "Give each a check of its own, inside \"all\".",
                          "a check has both %.*s and %.*s", (int)chosen->size, chosen->data,
                          (int)key->size, key->data);
        else
            chosen = key;
    }
    if (chosen && find_operator(chosen)->shape != OPERAND_RESERVED)
        return chosen;

    AUTO_FREE char *remedy = advise_operators();
    if (chosen)
        config_defect(config, chosen, remedy, "the operator %.*s is not supported yet",
                      (int)chosen->size, chosen->data);
    else if (all_known)
        config_defect(config, object, remedy, "a check has no operator");
    return NULL;
}

static void require_field(struct config *config, const struct reference *reference)
{
    if (reference->field == REFERENCE_NO_FIELD)
        config_defect(config, reference->source, "Add a field, such as /outcome or /response-body.",
                      "only \"exists\" can check a call as a whole");
}

/* Taken for a literal, a "$at" inside a value would never match, and `not` would always pass. */
static void refuse_inner_pointers(struct config *config, const struct json *operand)
{
    for (size_t i = 0; i < operand->extent; i++)
        if (json_member(&operand[i], "$at"))
            config_defect(config, &operand[i], "Write {\"$at\": POINTER} alone as the operand.",
                          "\"$at\" cannot be part of a larger value");
}

static void read_value(struct check *check, const struct scope *scope, const struct json *operand)
{
    const struct json *pointer = json_member(operand, "$at");
    if (!pointer || json_count(operand) > 1) {
        check->literal = operand;
        refuse_inner_pointers(scope->config, operand);
    } else if (reference_read(&check->other, scope, pointer)) {
        require_field(scope->config, &check->other);
    }
}

static void read_pattern(struct check *check, struct config *config)
{
    if (!check->literal || !config_expect(config, check->literal, JSON_STRING, "a pattern"))
        return;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct error err;
    check->pattern = pattern_compile(json_text(check->literal, &scratch), &err);
    if (!check->pattern)
        config_defect(config, check->literal,
                      "Write a PCRE2 pattern, with each backslash doubled. \"contains\" looks for "
                      "plain text.",
                      "the pattern is not valid: %s", err.message);
}

static void add_part(struct check *check, const struct scope *scope, const struct json *object)
{
    static const char *const nothing_more[] = { NULL };
    read_check(ARRAY_PUSH(check->parts, check->part_count), scope, object, nothing_more,
               &check->at);
}

static void read_parts(struct check *check, const struct scope *scope, const struct json *list)
{
    AUTO_FREE char *name = string_format("\"%s\"", check->op->name);
    if (!config_expect(scope->config, list, JSON_ARRAY, name))
        return;
    if (!json_first(list))
        config_defect(scope->config, list, "List at least one check.", "%s is empty", name);
    JSON_EACH (object, list)
        add_part(check, scope, object);
}

static void read_operand(struct check *check, const struct scope *scope, const struct json *operand)
{
    switch (check->op->shape) {
    case OPERAND_CHECK:
        add_part(check, scope, operand);
        break;
    case OPERAND_CHECKS:
        read_parts(check, scope, operand);
        break;
    case OPERAND_BOOLEAN:
        check->literal = operand;
        config_expect(scope->config, operand, JSON_BOOLEAN, "the operand");
        break;
    case OPERAND_PATTERN:
        read_value(check, scope, operand);
        read_pattern(check, scope->config);
        break;
    default:
        read_value(check, scope, operand);
    }
}

/* A check without "at" takes that of the check around it. Recursion is as deep as the JSON. */
static void read_check(struct check *check, const struct scope *scope, const struct json *object,
                       const char *const *also, const struct reference *outer)
{
    *check = (struct check){ .at = *outer };
    if (!config_expect(scope->config, object, JSON_OBJECT, "a check"))
        return;
    const struct json *at = json_member(object, "at");
    size_t defects_before = scope->config->defects->total;

    /* A pointer that is wrong has its defect already, and must not earn one for its field too. */
    if (at && !reference_read(&check->at, scope, at))
        check->at.field = 0;
    const struct json *key = choose_operator(scope->config, object, also);
    if (!key)
        return;
    check->op = find_operator(key);

    enum operand_shape shape = check->op->shape;
    bool compares = shape != OPERAND_CHECK && shape != OPERAND_CHECKS;
    if (compares && !check->at.source && scope->config->defects->total == defects_before)
        config_defect(scope->config, object, "Say where to look, with \"at\": POINTER.",
                      "a check has no \"at\"");
    if (compares && check->at.source && shape != OPERAND_BOOLEAN)
        require_field(scope->config, &check->at);
    read_operand(check, scope, json_value_of(key));
}

void check_read(struct check *check, const struct scope *scope, const struct json *object,
                const char *const *also)
{
    read_check(check, scope, object, also, &(struct reference){ 0 });
}

void check_free(struct check *check)
{
    for (size_t i = 0; i < check->part_count; i++)
        check_free(&check->parts[i]);
    free(check->parts);
    pattern_free(&check->pattern);
}
