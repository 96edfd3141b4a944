#include "common/cli/command.h"

#include "common/cli/usage.h"
#include "common/memory.h"
#include "common/text.h"

const struct flag *command_flag(const struct command *command, size_t index)
{
    static const struct flag help = { .name = "help", .letter = 'h', .help = "Show this help" };

    const struct flag *flag;
    for (size_t i = 0; command->more_flags && (flag = command->more_flags(i)); i++)
        if (index-- == 0)
            return flag;
    for (flag = command->flags; flag && flag->name; flag++)
        if (index-- == 0)
            return flag;
    return index == 0 ? &help : NULL;
}

const struct flag *command_flag_typed(const struct command *command, struct span typed)
{
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++)
        if (span_starts_with(typed, "--") ? span_is(span_skip(typed, 2), flag->name)
                                          : typed.size == 2 && typed.data[1] == flag->letter)
            break;
    return flag;
}

bool command_advise_help(const struct command *command, struct error *err)
{
    AUTO(buffer_free) struct buffer usage = { 0 };
    usage_append(&usage, command);
    return error_advise(err, "%sSee `bellglass %s --help`.", buffer_string(&usage), command->name);
}

static bool refuse_flag(const struct command *command, struct span typed, struct error *err)
{
    struct suggestion suggestion = { .typed =
                                         span_skip(typed, span_starts_with(typed, "--") ? 2 : 1) };
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++)
        suggestion_offer(&suggestion, flag->name);
    error_store(err, ERROR_USAGE, "%s has no option %.*s", command->name, (int)typed.size,
                typed.data);
    return suggestion.best ? error_advise(err, "Did you mean --%s?", suggestion.best)
                           : command_advise_help(command, err);
}

/* Reads the flag at `*cursor`, and leaves the cursor on the last word that it used. */
static bool parse_flag(struct invocation *invocation, const struct command *command, char ***cursor,
                       struct error *err)
{
    const char *word = **cursor;
    size_t name_size = strcspn(word, "=");
    struct span typed = { word, name_size };
    const struct flag *flag = command_flag_typed(command, typed);
    if (!flag)
        return refuse_flag(command, typed, err);

    const char *value = word[name_size] ? word + name_size + 1 : NULL;
    const char *next = (*cursor)[1];
    if (flag->value && !value && next && !span_starts_with(span_of(next), "--"))
        value = *++*cursor;
    if (!flag->value != !value) {
        error_store(err, ERROR_USAGE, "--%s %s", flag->name,
                    value ? "takes no value" : "needs a value");
        return error_advise(err, "Write --%s%s%s.", flag->name, value ? "" : " ",
                            value ? "" : flag->value);
    }
    *ARRAY_PUSH(invocation->flags, invocation->flag_count) = (struct given_flag){ flag, value };
    return true;
}

static bool check_operands(const struct invocation *invocation, const struct command *command,
                           struct error *err)
{
    size_t count = invocation->operands.count;
    if (count < command->min_operands) {
        struct span wanted = usage_operand(span_of(command->usage), count);
        error_store(err, ERROR_USAGE, "%s needs its %.*s argument", command->name, (int)wanted.size,
                    wanted.data);
    } else if (count > command->max_operands) {
        error_store(err, ERROR_USAGE, "%s does not expect \"%s\"", command->name,
                    invocation->operands.items[command->max_operands]);
    } else {
        return true;
    }
    return command_advise_help(command, err);
}

bool invocation_parse(struct invocation *invocation, const struct command *command,
                      char **arguments, struct error *err)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        const char *word = *arguments;
        if (word[0] != '-' || word[1] == '\0')
            list_add(&invocation->operands, word);
        else if (!parse_flag(invocation, command, &arguments, err))
            return false;
        /* What follows a stray word is most likely a command that lacks its `--`. */
        if (command->takes_command && invocation->operands.count > command->max_operands) {
            error_store(err, ERROR_USAGE, "%s does not expect \"%s\" here", command->name, word);
            return error_advise(err,
                                "Put -- before the command, and repeat an option for each of "
                                "its values.");
        }
    }
    while (*arguments && *++arguments)
        list_add(command->takes_command ? &invocation->command : &invocation->operands, *arguments);
    return invocation_has(invocation, "help") || check_operands(invocation, command, err);
}

void invocation_free(struct invocation *invocation)
{
    free(invocation->flags);
    list_free(&invocation->operands);
    list_free(&invocation->command);
    defects_free(&invocation->defects);
}

static const struct given_flag *find_given(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->flag_count; i-- > 0;)
        if (strcmp(invocation->flags[i].flag->name, name) == 0)
            return &invocation->flags[i];
    return NULL;
}

bool invocation_has(const struct invocation *invocation, const char *name)
{
    return find_given(invocation, name);
}

const char *invocation_value(const struct invocation *invocation, const char *name)
{
    const struct given_flag *given = find_given(invocation, name);
    return given ? given->value : NULL;
}
