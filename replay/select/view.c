#include "replay/select/view.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "replay/member.h"
#include "replay/order.h"
#include "replay/select/figures.h"

#include <math.h>

#define NAMES_SHOWN ((size_t)8)

/* A share of successes below this is marked, and so is any share of faults. */
#define POOR_BELOW 0.9

double view_number(const struct json *object, const char *key)
{
    double number = member_number(object, key);
    return isfinite(number) ? number : 0;
}

static char *count_text(double count)
{
    bool is_whole = fabs(count - round(count)) < 1e-6;
    return string_format("%.*f", is_whole ? 0 : count < 0.1 ? 2 : 1, count);
}

void view_put_count(struct json_writer *writer, const char *key, double count)
{
    AUTO_FREE char *text = count_text(count);
    json_put_string(writer, key, text);
}

static void put_cell(struct json_writer *writer, char *owned, bool is_poor)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "text", owned);
    json_put_boolean(writer, "poor", is_poor);
    json_close_object(writer);
    free(owned);
}

/* Rounding never turns a miss into a perfect figure. */
static void put_share(struct json_writer *writer, const struct json *share, bool is_fault)
{
    double value = json_to_double(share);
    if (value > 0 && value < 1)
        value = fmin(0.99, fmax(0.01, value));
    if (json_is(share, JSON_NUMBER))
        put_cell(writer, string_format("%.2f", value), is_fault ? value > 0 : value < POOR_BELOW);
    else
        put_cell(writer, string_copy("-"), false);
}

static void open_table(struct json_writer *writer, const char *key, const char *const *heads)
{
    json_open_object(writer, key);
    json_open_array(writer, "heads");
    for (; *heads; heads++)
        json_put_string(writer, NULL, *heads);
    for (size_t i = 0; i < TRAIT_UNPARSABLE; i++)
        json_put_string(writer, NULL, trait_table[i].title);
    json_close_array(writer);
    json_open_array(writer, "rows");
}

static void open_row(struct json_writer *writer, struct span name, bool is_ours)
{
    json_open_object(writer, NULL);
    json_put_text(writer, "name", name);
    json_put_boolean(writer, "ours", is_ours);
    json_open_array(writer, "cells");
}

/* Ends a row, or a table. */
static void close_list(struct json_writer *writer)
{
    json_close_array(writer);
    json_close_object(writer);
}

static void close_row(struct json_writer *writer, const struct json *arguments)
{
    for (size_t i = 0; i < TRAIT_UNPARSABLE; i++)
        put_share(writer, json_member(arguments, trait_table[i].key), trait_table[i].is_fault);
    close_list(writer);
}

static void put_overview(struct json_writer *writer, const struct json *result)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    open_table(writer, "overview",
               (const char *const[]){ "model", "cases", "accuracy", "95% interval", "F1", NULL });
    JSON_EACH (name, json_member(result, "models")) {
        const struct json *model = json_value_of(name);
        const struct json *interval = member_list(model, "interval");
        double cases = view_number(model, "cases"), all = view_number(result, "cases");
        open_row(writer, json_text(name, &scratch), false);
        put_cell(writer,
                 cases < all ? string_format("%.0f of %.0f", cases, all) : count_text(cases),
                 cases < all);
        put_share(writer, json_member(model, "accuracy"), false);
        put_cell(writer,
                 string_format("%.2f to %.2f", json_to_double(json_element(interval, 0)),
                               json_to_double(json_element(interval, 1))),
                 false);
        put_share(writer, cases > 0 ? json_member(json_member(model, "macro"), "f1") : NULL, false);
        close_row(writer, json_member(model, "arguments"));
    }
    close_list(writer);
}

/* A mean has no counts. A share of nothing is shown as none. */
static void put_tool(struct json_writer *writer, struct span name, const struct json *tool,
                     bool is_ours)
{
    bool is_mean = !json_member(tool, "expected");
    bool was_chosen = is_mean || view_number(tool, "chosen") > 0;
    bool was_expected = is_mean || view_number(tool, "expected") > 0;
    open_row(writer, name, is_ours);
    put_cell(writer, is_mean ? string_copy("-") : count_text(view_number(tool, "expected")), false);
    put_share(writer, was_chosen ? json_member(tool, "precision") : NULL, false);
    put_share(writer, was_expected ? json_member(tool, "recall") : NULL, false);
    put_share(writer, json_member(tool, "f1"), false);
    close_row(writer, json_member(tool, "arguments"));
}

/* The cases that went wrong around a tool: missed, taken from others, or with wrong values. */
static double trouble_of(const struct json *tool)
{
    double exact = view_number(json_member(tool, "arguments"), "exactValues");
    return view_number(tool, "expected") + view_number(tool, "chosen")
        - view_number(tool, "right") * (1 + exact);
}

static int compare_tools(const void *left, const void *right)
{
    const struct json *a = *(const struct json *const *)left;
    const struct json *b = *(const struct json *const *)right;
    double gap = trouble_of(json_value_of(b)) - trouble_of(json_value_of(a));
    return fabs(gap) > 1e-6 ? ORDER(gap, 0) : json_text_compare(a, b);
}

static void put_tools(struct json_writer *writer, const struct json *model, size_t most)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *tools = member_of_type(model, "tools", JSON_OBJECT);
    const struct json *no_call = json_member(model, "noCall");
    AUTO_FREE const struct json **names = memory_new(json_count(tools) + 1, sizeof(void *));
    size_t count = 0;
    JSON_EACH (name, tools)
        names[count++] = name;
    qsort(names, count, sizeof(void *), compare_tools);

    json_put_integer(writer, "moreTools", (int64_t)(count - size_min(count, most)));
    open_table(writer, "tools",
               (const char *const[]){ "tool", "cases", "precision", "recall", "F1", NULL });
    for (size_t i = 0; i < size_min(count, most); i++)
        put_tool(writer, json_text(names[i], &scratch), json_value_of(names[i]), false);
    if (view_number(no_call, "expected") > 0 || view_number(no_call, "chosen") > 0)
        put_tool(writer, span_of("no call"), no_call, true);
    if (count > 0) {
        put_tool(writer, span_of("macro mean"), json_member(model, "macro"), true);
        put_tool(writer, span_of("weighted mean"), json_member(model, "weighted"), true);
    }
    close_list(writer);
}

/* Our `text`, then the first few `names` of a list, each perhaps the `member` of an element. */
static void put_names(struct json_writer *writer, const char *text, const struct json *list,
                      const char *member)
{
    size_t shown = 0;
    json_put_string(writer, "text", text);
    json_open_array(writer, "names");
    JSON_EACH (item, list) {
        if (shown == NAMES_SHOWN)
            break;
        json_put_value(writer, NULL, member ? json_member(item, member) : item);
        shown++;
    }
    json_close_array(writer);
    json_put_integer(writer, "more", (int64_t)(json_count(list) - shown));
}

/* Nothing, where the count is 0. */
static void put_note(struct json_writer *writer, const char *text, double count,
                     const struct json *list, const char *member)
{
    if (count <= 0)
        return;
    AUTO_FREE char *number = count_text(count);
    AUTO_FREE char *line = string_format("%s: %s", text, number);
    json_open_object(writer, NULL);
    put_names(writer, line, list, member);
    json_put_value(writer, "detail", json_member(json_first(list), "message"));
    json_close_object(writer);
}

static void put_notes(struct json_writer *writer, const struct json *model)
{
    const struct json *missing = member_list(model, "missing");
    const struct json *errors = member_list(model, "errors");
    const struct json *arguments = json_member(model, "arguments");
    double called = view_number(arguments, "cases");
    json_open_array(writer, "notes");
    put_note(writer, "Cases left out, with no output", (double)json_count(missing), missing, NULL);
    put_note(writer, "Cases left out, with only a provider's error", (double)json_count(errors),
             errors, "id");
    put_note(writer, "Outputs left out, as they are for other prompts, tools or settings",
             view_number(model, "stale"), NULL, NULL);
    put_note(writer, "Cases with a call to an unknown tool", view_number(model, "unknownTool"),
             NULL, NULL);
    put_note(writer, "Cases with unparsable arguments",
             called * view_number(arguments, "unparsable"), NULL, NULL);
    put_note(writer, "Cases whose arguments had no schema to be checked against",
             member_of_type(arguments, "allRequired", JSON_NUMBER) ? 0 : called, NULL, NULL);
    json_close_array(writer);
}

/* Copies the first elements of a list, with the members in `keys` and their `cases` as text. */
static void put_counted(struct json_writer *writer, const char *key, const struct json *list,
                        const char *const *keys, size_t most)
{
    json_open_array(writer, key);
    JSON_EACH (item, list) {
        if (most-- == 0)
            break;
        json_open_object(writer, NULL);
        for (const char *const *each = keys; *each; each++)
            json_put_value(writer, *each, json_member(item, *each));
        view_put_count(writer, "cases", view_number(item, "cases"));
        json_put_string(writer, "s", view_number(item, "cases") == 1 ? "" : "s");
        json_close_object(writer);
    }
    json_close_array(writer);
}

static void put_model(struct json_writer *writer, const struct json *model, size_t tools_max)
{
    const struct json *invented = member_list(json_member(model, "arguments"), "invented");
    const struct json *confused = member_list(model, "confused");
    size_t inventions = json_count(invented);
    view_put_count(writer, "right", view_number(model, "right"));
    view_put_count(writer, "cases", view_number(model, "cases"));
    view_put_count(writer, "answers", view_number(model, "answers"));
    json_put_boolean(writer, "repeated",
                     view_number(model, "answers") > view_number(model, "cases"));
    put_notes(writer, model);
    put_tools(writer, model, tools_max);
    json_put_boolean(writer, "hasConfused", json_first(confused));
    put_counted(writer, "confused", confused,
                (const char *const[]){ "expected", "chosen", "examples", NULL },
                size_min(tools_max / 4, 10));
    json_put_boolean(writer, "hasInvented", inventions > 0);
    put_counted(writer, "invented", invented, (const char *const[]){ "tool", "name", NULL },
                tools_max);
    json_put_integer(writer, "moreInvented",
                     (int64_t)(inventions - size_min(inventions, tools_max)));
}

void view_put(struct json_writer *writer, const struct json *result, size_t tools_max,
              void (*more)(struct json_writer *writer, const struct json *model))
{
    const struct json *untested = member_list(result, "untested");
    view_put_count(writer, "cases", view_number(result, "cases"));
    json_put_boolean(writer, "complete", json_is_true(json_member(result, "complete")));
    json_open_array(writer, "untested");
    put_note(writer, "Tools that no case expects", (double)json_count(untested), untested, NULL);
    json_close_array(writer);
    put_overview(writer, result);
    json_open_array(writer, "models");
    int64_t place = 0;
    JSON_EACH (name, json_member(result, "models")) {
        json_open_object(writer, NULL);
        json_put_value(writer, "name", name);
        json_put_integer(writer, "place", ++place);
        put_model(writer, json_value_of(name), tools_max);
        if (more)
            more(writer, json_value_of(name));
        json_close_object(writer);
    }
    json_close_array(writer);
}
