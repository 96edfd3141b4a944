#include "replay/select/heat.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "replay/member.h"
#include "replay/order.h"
#include "replay/select/figures.h"
#include "replay/select/view.h"

#include <math.h>

/* Past this many tools, those in the fewest mistakes share one row and one column. */
#define TOOLS_DRAWN ((size_t)20)
#define SIDE_MAX (TOOLS_DRAWN + 1 + LABEL_FIRST_TOOL)

/* As in page.css. */
#define SHADES 5

struct place {
    size_t label;
    double mistakes;
};

struct heat {
    struct roster labels;
    struct place *places; /* One for each label. */
    size_t *line_of;      /* A label's row and column. */

    const char *names[SIDE_MAX];
    double cells[SIDE_MAX][SIDE_MAX];
    double others_right; /* The part of the shared cell that is no mistake. */
    size_t side;
    size_t drawn;
    size_t others;
};

typedef void cell_visitor(struct heat *heat, size_t expected, size_t chosen, double cases);

static void heat_free(struct heat *heat)
{
    roster_free(&heat->labels);
    free(heat->places);
    free(heat->line_of);
}

static size_t label_of(struct heat *heat, const struct json *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return roster_add(&heat->labels, json_text(key, &scratch));
}

/* With no visitor, it only learns the labels. */
static void visit_cells(struct heat *heat, const struct json *confusion, cell_visitor *visit)
{
    JSON_EACH (row, confusion)
        label_of(heat, row);
    JSON_EACH (row, confusion) {
        const struct json *cells = json_value_of(row);
        JSON_EACH (column, json_is(cells, JSON_OBJECT) ? cells : NULL) {
            size_t chosen = label_of(heat, column);
            double cases = fmin(1e9, fmax(0, json_to_double(json_value_of(column))));
            if (visit)
                visit(heat, label_of(heat, row), chosen, cases);
        }
    }
}

static void count_mistakes(struct heat *heat, size_t expected, size_t chosen, double cases)
{
    if (expected == chosen)
        return;
    heat->places[expected].mistakes += cases;
    heat->places[chosen].mistakes += cases;
}

static void fill_cell(struct heat *heat, size_t expected, size_t chosen, double cases)
{
    heat->cells[heat->line_of[expected]][heat->line_of[chosen]] += cases;
    if (expected == chosen && heat->others > 0 && heat->line_of[chosen] == heat->drawn)
        heat->others_right += cases;
}

static int compare_labels(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return ORDER(a->label, b->label);
}

static int compare_mistakes(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return ORDER(b->mistakes, a->mistakes) ?: compare_labels(a, b);
}

/* Tools come first, in the server's order; then the others; then the labels that are no tools. */
static void choose_lines(struct heat *heat)
{
    struct place *tools = heat->places + LABEL_FIRST_TOOL;
    size_t count = heat->labels.names.count - LABEL_FIRST_TOOL;
    heat->drawn = size_min(count, TOOLS_DRAWN);
    heat->others = count - heat->drawn;
    qsort(tools, count, sizeof(*tools), compare_mistakes);
    qsort(tools, heat->drawn, sizeof(*tools), compare_labels);
    for (size_t i = 0; i < count; i++) {
        size_t line = heat->line_of[tools[i].label] = size_min(i, heat->drawn);
        heat->names[line] = i < heat->drawn ? heat->labels.names.items[tools[i].label] : "others";
    }
    heat->side = heat->drawn + (heat->others > 0);
    for (size_t label = 0; label < LABEL_FIRST_TOOL; label++) {
        heat->line_of[label] = heat->side;
        heat->names[heat->side++] = heat->labels.names.items[label];
    }
}

static void put_name(struct json_writer *writer, const struct heat *heat, size_t line)
{
    json_put_string(writer, "name", heat->names[line]);
    json_put_boolean(writer, "ours", line >= heat->drawn);
}

static void put_row(struct json_writer *writer, const struct heat *heat, size_t row)
{
    double total = 0;
    for (size_t i = 0; i < heat->side; i++)
        total += heat->cells[row][i];
    if (total <= 0)
        return;
    json_open_object(writer, NULL);
    put_name(writer, heat, row);
    view_put_count(writer, "total", total);
    json_open_array(writer, "cells");
    for (size_t i = 0; i < heat->side; i++) {
        double cases = heat->cells[row][i];
        bool is_mixed =
            heat->others > 0 && row == heat->drawn && cases > heat->others_right + FIGURES_NOISE;
        json_open_object(writer, NULL);
        json_put_string(writer, "tone", i != row ? "failed" : (is_mixed ? "concern" : "passed"));
        json_put_integer(writer, "shade",
                         (int64_t)ceil(cases / total * SHADES * (1 - FIGURES_NOISE)));
        json_put_string(writer, "chosen", heat->names[i]);
        view_put_count(writer, "count", cases);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_close_object(writer);
}

void heat_put(struct json_writer *writer, const struct json *model)
{
    const struct json *confusion = member_of_type(model, "confusion", JSON_OBJECT);
    if (!json_first(confusion))
        return;
    AUTO(heat_free) struct heat heat = { 0 };
    labels_start(&heat.labels);
    visit_cells(&heat, confusion, NULL);
    heat.places = memory_new(heat.labels.names.count, sizeof(*heat.places));
    heat.line_of = memory_new(heat.labels.names.count, sizeof(*heat.line_of));
    for (size_t i = 0; i < heat.labels.names.count; i++)
        heat.places[i].label = i;
    visit_cells(&heat, confusion, count_mistakes);
    choose_lines(&heat);
    visit_cells(&heat, confusion, fill_cell);

    json_open_object(writer, "heat");
    json_put_integer(writer, "others", (int64_t)heat.others);
    json_open_array(writer, "columns");
    for (size_t i = 0; i < heat.side; i++) {
        json_open_object(writer, NULL);
        put_name(writer, &heat, i);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_open_array(writer, "rows");
    for (size_t i = 0; i < heat.side; i++)
        put_row(writer, &heat, i);
    json_close_array(writer);
    json_close_object(writer);
}
