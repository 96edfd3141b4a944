#include "replay/oracle/check.h"

#include "common/memory.h"
#include "common/schema/schema.h"
#include "common/text.h"

const char *truth_name(enum truth truth)
{
    static const char *const names[] = { "fail", "not-checked", "pass" };
    return names[truth];
}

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

/* Names the operators that take a target, or all of them for 0. */
static char *advise_operators(const char *opening, unsigned target)
{
    AUTO(buffer_free) struct buffer names = { 0 };
    for (const struct check_operator *op = check_operators; op->name; op++)
        if ((op->targets & target) == target)
            buffer_format(&names, "%s%s", names.size ? ", " : "", op->name);
    return string_format("%s one of: %s.", opening, buffer_string(&names));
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
    if (!chosen && all_known) {
        AUTO_FREE char *remedy = advise_operators("Use", 0);
        config_defect(config, object, remedy, "a check has no operator");
    }
    return chosen;
}

static void check_target(const struct check *check, struct config *config,
                         const struct json *object)
{
    unsigned target = check->at.target;
    if (check->op->targets == 0 || (check->op->targets & target))
        return;
    if (target == 0) {
        config_defect(config, object, "Say where to look, with \"at\": POINTER.",
                      "a check has no \"at\"");
        return;
    }
    AUTO_FREE char *remedy = advise_operators(
        target == TARGET_CALL ? "Add a field, such as /outcome or /response-body, or use" : "Use",
        target);
    config_defect(config, check->at.source ? check->at.source : object, remedy,
                  "\"%s\" cannot check %s", check->op->name,
                  target == TARGET_CALL ? "a call as a whole" : "all calls at once");
}

/* A check without "at" takes that of the check around it. Recursion is as deep as the JSON. */
static void read_check(struct check *check, const struct scope *scope, const struct json *object,
                       const char *const *also, const struct reference *outer)
{
    *check = (struct check){ .at = *outer };
    if (!config_expect(scope->config, object, JSON_OBJECT, "a check"))
        return;
    const struct json *at = json_member(object, "at");
    if (at)
        reference_read(&check->at, scope, at);
    const struct json *key = choose_operator(scope->config, object, also);
    if (!key)
        return;
    check->op = find_operator(key);
    check->operand = json_value_of(key);
    check->note = memory_new(1, sizeof(struct buffer));
    check_target(check, scope->config, object);
    check->op->read(check, scope);
}

void check_read(struct check *check, const struct scope *scope, const struct json *object,
                const char *const *also)
{
    read_check(check, scope, object, also, &(struct reference){ 0 });
}

void check_add_part(struct check *check, const struct scope *scope, const struct json *object,
                    const struct reference *outer)
{
    static const char *const nothing_more[] = { NULL };
    read_check(ARRAY_PUSH(check->parts, check->part_count), scope, object, nothing_more, outer);
}

void check_free(struct check *check)
{
    for (size_t i = 0; i < check->part_count; i++)
        check_free(&check->parts[i]);
    free(check->parts);
    pattern_free(&check->pattern);
    schema_free(check->schema);
    free(check->key);
    free(check->expected_key);
    if (check->note)
        buffer_free(check->note);
    free(check->note);
}
