#include "common/front/complete.h"

#include "common/cli/usage.h"
#include "common/memory.h"
#include "common/policy/policy.h"
#include "common/policy/shipped.h"

#include <stdio.h>

void completion_offer(struct completion *completion, struct span word, const char *meaning)
{
    buffer_append(&completion->candidates, word);
    buffer_format(&completion->candidates, "%s%s\n", meaning ? "\t" : "", meaning ? meaning : "");
}

static void offer_files(struct completion *completion)
{
    completion->files = true;
}

static void offer_folders(struct completion *completion)
{
    completion->folders = true;
}

static void offer_traces(struct completion *completion)
{
    offer_files(completion);
    completion_offer(completion, span_of("latest"), NULL);
}

static void offer_policies(struct completion *completion)
{
    offer_files(completion);
    for (const struct shipped_policy *policy = shipped_policies; policy->name; policy++)
        completion_offer(completion, span_of(policy->name), "Shipped policy");
}

static void offer_limits(struct completion *completion)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        buffer_format(&completion->candidates, "%s=\n", policy_limit_name(limit));
}

/* By what help calls a value. Any other is free text. */
static const struct {
    const char *name;
    void (*offer)(struct completion *completion);
} values[] = {
    { "FILE", offer_files },     { "PATH", offer_files },   { "KEYFILE", offer_files },
    { "PUBLIC", offer_files },   { "CONFIG", offer_files }, { "DIR", offer_folders },
    { "SCORE", offer_folders },  { "RUN", offer_traces },   { "TRACE", offer_traces },
    { "BEFORE", offer_traces },  { "AFTER", offer_traces }, { "POLICY", offer_policies },
    { "LIMIT=N", offer_limits },
};

static void offer_value(struct completion *completion, struct span alternatives)
{
    for (struct span name; span_split(&alternatives, '|', &name);) {
        if (usage_is_literal(name))
            completion_offer(completion, name, NULL);
        for (size_t i = 0; i < COUNT(values); i++)
            if (span_is(name, values[i].name))
                values[i].offer(completion);
    }
}

static void offer_flags(struct completion *completion, const struct command *command)
{
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++) {
        AUTO_FREE char *name = string_format("--%s", flag->name);
        completion_offer(completion, span_of(name), flag->help);
    }
    if (command->takes_command)
        completion_offer(completion, span_of("--"), "The command to confine follows");
}

/* `first` is the first operand, which picks the form where forms start with a subcommand. */
static bool offer_operand(struct completion *completion, const struct command *command,
                          const char *first, size_t index)
{
    bool is_expected = false;
    for (struct span form, rest = span_of(command->usage); span_split(&rest, '\n', &form);) {
        struct span start = usage_operand(form, 0);
        if (first && usage_is_literal(start) && !span_is(start, first))
            continue;
        struct span operand = usage_operand(form, index);
        offer_value(completion, operand);
        is_expected |= operand.size > 0;
    }
    return is_expected;
}

void completion_find(struct completion *completion, const struct command *command, char **words)
{
    const char *first = NULL;
    size_t operands = 0;
    const struct flag *waiting = NULL; /* For its value. */
    bool past_flags = false;
    for (; words[1]; words++) {
        if (waiting)
            waiting = NULL;
        else if (!past_flags && strcmp(*words, "--") == 0)
            past_flags = true;
        else if (!past_flags && **words == '-' && (*words)[1])
            waiting = command_flag_typed(command, span_of(*words));
        else if (operands++ == 0)
            first = *words;
        if (waiting && !waiting->value)
            waiting = NULL;
    }

    if (past_flags && command->takes_command)
        completion->command = true;
    else if (waiting)
        offer_value(completion, span_of(waiting->value));
    else if ((!past_flags && **words == '-')
             || !offer_operand(completion, command, first, operands))
        offer_flags(completion, command);
}

int completion_finish(struct completion *completion)
{
    if (completion->command)
        puts("command");
    else if (completion->files)
        puts("files");
    else
        puts(completion->folders ? "folders" : "nothing");
    fputs(buffer_string(&completion->candidates), stdout);
    buffer_free(&completion->candidates);
    return fflush(stdout) == 0 ? EXIT_DONE : EXIT_HOST;
}
