/* The result of `select`: one JSON document, from which every view and comparison is made. */
#pragma once

#include "replay/select/outputs.h"

#define SELECT_RESULT_KIND "tool-selection"

/* Its members are in docs/selection.md. It does no I/O. */
bool select_result_make(struct document *result, const struct outputs *outputs, struct error *err);

/* Whether a file starts as a saved result does. */
bool select_result_is_file(const char *path);

/* Reads a saved one, which may be a stranger's. Its "models" are then an object of objects. */
bool select_result_load(struct document *result, const char *path, struct error *err);

/* Appends it for people, with the figures of at most `tools_max` tools for each model. */
void select_result_append(struct buffer *out, const struct json *result, size_t tools_max);
