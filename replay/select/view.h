/* A result as tables of words and figures, which the terminal, the page and Markdown all show. */
#pragma once

#include "common/json/document.h"

/* A member's number; 0 for anything else. */
double view_number(const struct json *object, const char *key);

/* Writes a count of cases, which repeats may have made a fraction, as text. */
void view_put_count(struct json_writer *writer, const char *key, double count);

/*
 * Writes the members `cases`, `complete`, `untested`, `overview` and `models`. A table has `heads`,
 * and `rows` of a `name` and `cells`, each with its `text` and whether it is `poor`. The result may
 * be a stranger's. `more` writes further members for each model, and may be NULL.
 */
void view_put(struct json_writer *writer, const struct json *result, size_t tools_max,
              void (*more)(struct json_writer *writer, const struct json *model));
