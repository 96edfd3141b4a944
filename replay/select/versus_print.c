/* A comparison of two results in the terminal. */
#include "common/json/number.h"
#include "common/text.h"
#include "replay/member.h"
#include "replay/output.h"
#include "replay/select/figures.h"
#include "replay/select/versus.h"
#include "replay/select/view.h"

#define NAME_BRIEF ((size_t)64)
#define NAMES_SHOWN ((size_t)8)
#define MOVEMENTS_SHOWN ((size_t)30)

static const struct {
    const char *key;
    const char *word;
    enum tone tone;
} movements[] = {
    { "drops", "worse    ", TONE_BAD },
    { "unchecked", "unchecked", TONE_DOUBT },
    { "tolerated", "tolerated", TONE_DOUBT },
    { "gains", "better   ", TONE_GOOD },
};

static const struct {
    const char *key;
    const char *title;
} lists[] = {
    { "lost", "Cases that got worse" },
    { "gained", "Cases that got better" },
    { "changed", "Cases that expect another tool now" },
    { "trimmed", "Cases with more repeats on one side, which are not used" },
    { "added", "Cases not compared, as they are new" },
    { "removed", "Cases not compared, as they are gone" },
    { "unanswered", "Cases not compared, as one side has no answer" },
};

static void append_names(struct buffer *out, const char *indent, const char *title,
                         const struct json *names)
{
    size_t shown = 0;
    JSON_EACH (name, names) {
        if (shown == 0)
            buffer_format(out, "%s%s: %zu (", indent, title, json_count(names));
        buffer_append_string(out, shown ? ", " : "");
        if (shown++ == NAMES_SHOWN) {
            buffer_append_string(out, "…");
            break;
        }
        output_append_value(out, name, NAME_BRIEF);
    }
    buffer_append_string(out, shown ? ")\n" : "");
}

static void append_move(struct buffer *out, const struct json *move)
{
    buffer_format(out, "%.3f → ", view_number(move, "before"));
    if (member_of_type(move, "after", JSON_NUMBER))
        buffer_format(out, "%.3f", view_number(move, "after"));
    else
        buffer_append_string(out, "no schema to check against");
}

static void append_figure(struct buffer *out, const struct json *move)
{
    const struct json *figure = json_member(move, "figure");
    output_append_value(out, json_member(move, "tool"), NAME_BRIEF);
    buffer_append_string(out, ": ");
    size_t i = 0;
    while (i < TRAIT_COUNT && !json_text_is(figure, trait_table[i].key))
        i++;
    if (i < TRAIT_COUNT)
        buffer_append_string(out, trait_table[i].title);
    else
        output_append_value(out, figure, NAME_BRIEF);
    buffer_append_byte(out, ' ');
    append_move(out, move);
    buffer_append_byte(out, '\n');
}

static void append_movements(struct buffer *out, const struct json *model)
{
    for (size_t i = 0; i < COUNT(movements); i++) {
        const struct json *list = json_member(model, movements[i].key);
        size_t shown = 0;
        JSON_EACH (move, list) {
            buffer_append_string(out, "  ");
            output_append_toned(out, movements[i].tone, movements[i].word);
            buffer_append_string(out, "  ");
            if (shown++ == MOVEMENTS_SHOWN) {
                buffer_format(out, "and %zu more, which --json lists\n",
                              json_count(list) - MOVEMENTS_SHOWN);
                break;
            }
            append_figure(out, move);
        }
    }
}

static void append_accuracy(struct buffer *out, const struct json *model)
{
    const struct json *accuracy = json_member(model, "accuracy");
    const struct json *interval = member_list(accuracy, "interval");
    size_t paired = (size_t)view_number(model, "paired");
    if (paired == 0) {
        buffer_append_string(out, ": no case has an answer on both sides\n");
        return;
    }
    buffer_append_string(out, ": accuracy ");
    append_move(out, accuracy);
    buffer_format(out, " on %zu case%s: ", paired, text_plural(paired));
    output_append_value(out, json_member(accuracy, "effect"), NAME_BRIEF);
    buffer_format(out, " (p = %.2g", view_number(accuracy, "p"));
    if (interval)
        buffer_format(out, "; change %+.3f to %+.3f", json_to_double(json_element(interval, 0)),
                      json_to_double(json_element(interval, 1)));
    buffer_append_string(out, ")\n");
}

static void append_model(struct buffer *out, const struct json *model)
{
    output_append_value(out, json_member(model, "before"), NAME_BRIEF);
    if (!json_same(json_member(model, "before"), json_member(model, "after"))) {
        buffer_append_string(out, " → ");
        output_append_value(out, json_member(model, "after"), NAME_BRIEF);
    }
    append_accuracy(out, model);
    JSON_EACH (old, json_member(model, "renamed")) {
        buffer_append_string(out, "  renamed    ");
        output_append_value(out, old, NAME_BRIEF);
        buffer_append_string(out, " → ");
        output_append_value(out, json_value_of(old), NAME_BRIEF);
        buffer_append_byte(out, '\n');
    }
    append_movements(out, model);
    for (size_t i = 0; i < COUNT(lists); i++)
        append_names(out, "  ", lists[i].title, json_member(model, lists[i].key));
    buffer_append_byte(out, '\n');
}

void versus_append(struct buffer *out, const struct json *versus)
{
    JSON_EACH (model, json_member(versus, "models"))
        append_model(out, model);
    append_names(out, "", "Models that are gone", json_member(versus, "onlyBefore"));
    append_names(out, "", "Models that are new", json_member(versus, "onlyAfter"));
    if (json_is_true(json_member(versus, "regression")))
        output_append_toned(out, TONE_BAD, "Regression.");
    else if (json_is_true(json_member(versus, "complete")))
        output_append_toned(out, TONE_GOOD, "No regression.");
    else
        output_append_toned(out, TONE_DOUBT,
                            "Incomplete: a regression could hide in what is missing.");
    buffer_append_byte(out, '\n');
}
