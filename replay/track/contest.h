/* The cases of two standings, rule by rule, and what exact tests make of them. */
#pragma once

#include "common/json/writer.h"

/*
 * Writes the members `test`, `direction`, `fewerChecked`, `rules` and `flipped`, and adds a line to
 * `regressions` for each thing that got worse.
 */
void contest_put(struct json_writer *writer, const struct json *before, const struct json *after,
                 struct list *regressions);
