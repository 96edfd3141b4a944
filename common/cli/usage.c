#include "common/cli/usage.h"

void usage_append(struct buffer *out, const struct command *command)
{
    const char *lead = "Usage:";
    for (struct span form, rest = span_of(command->usage); span_split(&rest, '\n', &form);) {
        buffer_format(out, "%6s bellglass %s %.*s\n", lead, command->name, (int)form.size,
                      form.data);
        lead = "";
    }
}

static struct span bare(struct span word)
{
    while (span_starts_with(word, "["))
        word = span_skip(word, 1);
    while (span_ends_with(word, "]") || span_ends_with(word, "."))
        word.size--;
    return word;
}

struct span usage_operand(struct span form, size_t index)
{
    for (struct span word; span_split(&form, ' ', &word) && !span_is(bare(word), "--");) {
        if (span_starts_with(bare(word), "-"))
            span_split(&form, ' ', &word); /* The flag's value. */
        else if (!span_is(word, "[OPTIONS]") && (span_contains(word, span_of("...")) || !index--))
            return bare(word);
    }
    return span_of("");
}

bool usage_is_literal(struct span word)
{
    return word.size > 0 && word.data[0] >= 'a' && word.data[0] <= 'z';
}
