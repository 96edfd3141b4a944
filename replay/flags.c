#include "replay/flags.h"

#include "common/memory.h"
#include "common/policy/keys.h"

const char *flags_operand_or(const struct invocation *invocation, const char *usual)
{
    return invocation->operands.count > 0 ? invocation->operands.items[0] : usual;
}

void flags_collect(const struct invocation *invocation, const char *name, struct list *values)
{
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (strcmp(invocation->flags[i].flag->name, name) == 0)
            list_add(values, invocation->flags[i].value);
}

bool flags_read_number(const struct invocation *invocation, const char *name, int64_t min,
                       int64_t max, int64_t *number, struct error *err)
{
    const char *text = invocation_value(invocation, name);
    AUTO_FREE char *flag = string_format("--%s", name);
    return !text || policy_number(text, flag, min, max, number, err);
}

bool flags_parse_decimal(const char *text, double min, double max, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && *number >= min && *number <= max;
}

bool flags_refuse(const char *problem, const char *remedy, struct error *err)
{
    error_store(err, ERROR_USAGE, "%s", problem);
    return error_advise(err, "%s", remedy);
}

bool flags_refuse_value(const char *name, const char *value, const char *remedy, struct error *err)
{
    error_store(err, ERROR_USAGE, "--%s cannot be \"%s\"", name, value);
    return error_advise(err, "%s", remedy);
}
