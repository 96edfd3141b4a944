/* The matrix of mutants and oracles. */
#include "replay/report/values.h"

/* A browser lays out a table of this size in well under a second. */
#define CELLS_MAX ((size_t)20000)
#define COLUMNS_MAX ((size_t)200)

static bool is_failed_by(const struct item *probe, const struct json *oracle)
{
    JSON_EACH (name, json_member(probe->json, "by"))
        if (json_same(name, oracle))
            return true;
    return false;
}

static void put_column(struct json_writer *writer, const struct json *oracle, struct items probes)
{
    int64_t caught = 0;
    for (size_t i = 0; i < probes.count; i++)
        caught += probes.all[i].grade == GRADE_PASSED && is_failed_by(&probes.all[i], oracle);
    json_open_object(writer, NULL);
    json_put_value(writer, "name", oracle);
    json_put_integer(writer, "caught", caught);
    json_close_object(writer);
}

static void put_row(struct json_writer *writer, const struct item *probe,
                    const struct json *oracles)
{
    size_t column = 0;
    json_open_object(writer, NULL);
    json_put_string(writer, "name", probe->name);
    json_put_string(writer, "label", probe->grade == GRADE_WAIVED ? "waived" : probe->label);
    json_put_string(writer, "grade", grade_name(probe->grade));
    json_open_array(writer, "cells");
    JSON_EACH (oracle, oracles)
        if (column++ < COLUMNS_MAX)
            json_put_boolean(writer, NULL, is_failed_by(probe, oracle));
    json_close_array(writer);
    json_close_object(writer);
}

bool values_put_matrix(struct json_writer *writer, const struct report *report, struct error *err)
{
    (void)err;
    const struct json *oracles = json_member(report->score->ruleset.root, "oracles");
    struct items probes = items_of(&report->items, ITEM_PROBE);
    if (probes.count == 0 || !json_is(oracles, JSON_OBJECT))
        return true;
    size_t columns = 0;
    json_open_object(writer, "matrix");
    json_open_array(writer, "columns");
    JSON_EACH (oracle, oracles)
        if (columns++ < COLUMNS_MAX)
            put_column(writer, oracle, probes);
    json_close_array(writer);

    size_t rows = size_min(probes.count, CELLS_MAX / (size_min(columns, COLUMNS_MAX) + 2));
    json_open_array(writer, "rows");
    for (size_t i = 0; i < rows; i++)
        put_row(writer, &probes.all[i], oracles);
    json_close_array(writer);
    json_put_integer(writer, "moreRows", (int64_t)(probes.count - rows));
    json_put_integer(writer, "moreColumns", (int64_t)(columns - size_min(columns, COLUMNS_MAX)));
    json_close_object(writer);
    return true;
}
