#include "replay/init/choose.h"

#include "common/text.h"
#include "replay/output.h"

#include <stdio.h>

#define NAME_WIDTH ((size_t)28)
#define INDENT_WIDTH ((size_t)8)
#define DESCRIPTION_WIDTH ((size_t)70)

void init_describe_tools(const struct json *tools, struct buffer *out)
{
    size_t number = 0;
    JSON_EACH (tool, tools) {
        bool reads = json_is_true(json_member(json_member(tool, "annotations"), "readOnlyHint"));
        buffer_format(out, "%4zu  ", ++number);
        output_append_column(out, json_member(tool, "name"), NAME_WIDTH);
        buffer_append_string(out, reads ? "says it only reads\n" : "may change things\n");
        if (!json_member(tool, "description"))
            continue;
        output_append_spaces(out, INDENT_WIDTH);
        output_append_value(out, json_member(tool, "description"), DESCRIPTION_WIDTH);
        buffer_append_byte(out, '\n');
    }
}

bool init_choose_matching(const struct json *tools, const char *pattern, struct list *chosen,
                          struct error *err)
{
    AUTO(list_free) struct list names = { 0 };
    struct suggestion suggestion = { .typed = span_of(pattern) };
    bool found = false;
    JSON_EACH (tool, tools) {
        list_take(&names, json_copy_text(json_member(tool, "name")));
        const char *name = names.items[names.count - 1];
        suggestion_offer(&suggestion, name);
        if (span_matches(span_of(name), pattern)) {
            list_unite(chosen, name);
            found = true;
        }
    }
    if (found)
        return true;
    error_store(err, ERROR_USAGE, "no tool matches \"%.200s\"", pattern);
    if (suggestion.best)
        return error_advise(err, "Did you mean \"%s\"?", suggestion.best);
    return error_advise(err, "Name a tool that the server lists.");
}

static bool choose_word(const struct json *tools, struct span word, struct list *chosen,
                        struct error *err)
{
    AUTO_FREE char *text = span_copy(word);
    struct span head;
    int64_t first = 0;
    int64_t last = 0;
    if (!span_split(&word, '-', &head) || !span_to_count(head, &first)
        || !span_to_count(word.size ? word : head, &last))
        return init_choose_matching(tools, text, chosen, err);
    if (first < 1 || last < first || (size_t)last > json_count(tools)) {
        error_store(err, ERROR_USAGE, "the list has no %s", text);
        return error_advise(err, "Its numbers go from 1 to %zu.", json_count(tools));
    }
    for (int64_t number = first; number <= last; number++) {
        const struct json *tool = json_element(tools, (size_t)number - 1);
        AUTO_FREE char *name = json_copy_text(json_member(tool, "name"));
        list_unite(chosen, name);
    }
    return true;
}

bool init_choose_typed(const struct json *tools, struct span line, struct list *chosen,
                       struct error *err)
{
    for (struct span part; span_split(&line, ',', &part);)
        for (struct span rest = span_trim(part), word; span_split(&rest, ' ', &word);)
            if (word.size > 0 && !choose_word(tools, word, chosen, err))
                return false;
    return true;
}

void init_choose_at_prompt(const struct json *tools, struct list *chosen)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    init_describe_tools(tools, &out);
    for (;;) {
        fprintf(stderr,
                "%s\nWhich may be called, with made-up arguments and in a disposable copy?\n"
                "Numbers, ranges or names; * for all; nothing to stop: ",
                buffer_string(&out));
        struct error err;
        if (getline(&line, &capacity, stdin) < 0
            || init_choose_typed(tools, span_of(line), chosen, &err))
            return;
        list_free(chosen);
        out.size = 0;
        text_append_safe(&out, span_of(err.message));
        buffer_format(&out, ". %s\n", err.recovery);
    }
}
