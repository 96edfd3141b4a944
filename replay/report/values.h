/* A report as the values that templates are filled from. Each function writes members. */
#pragma once

#include "replay/report/report.h"

/* `verdict`, `summary`, `server`, and the other facts that head a report. */
void values_put_head(struct json_writer *writer, const struct report *report);

/* The members of one item. Each is always there, so that none is taken from an outer element. */
void values_put_item(struct json_writer *writer, const struct report *report,
                     const struct item *item);

/*
 * Under the name of each kind: `total`, `good`, `open` (not passed), `failed`, at most `most` of
 * the `items` that are no better than `best`, and how many `more` of those there are.
 */
void values_put_groups(struct json_writer *writer, const struct report *report, enum grade best,
                       size_t most);

/* `servers`: for each, what its tools claim and what they did. */
bool values_put_tools(struct json_writer *writer, const struct report *report, struct error *err);

/* `matrix`: which oracle caught which mutant. */
bool values_put_matrix(struct json_writer *writer, const struct report *report, struct error *err);

/* `drift`: the trends in an evaluation's history, where there is one. */
bool values_put_drift(struct json_writer *writer, const struct report *report, struct error *err);

/* "evidence", "findings", "rules", "unexercised", "oracles", "mutants" or "gaps". */
const char *values_group_name(enum item_kind kind);

/* Parses what was written. */
bool values_finish(struct document *values, struct error *err);

/* Writes `judge`: the state of the score's judgeStatus. */
void values_put_judge(struct json_writer *writer, const struct report *report);
