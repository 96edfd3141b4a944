/* Loose descriptions of a value that cannot be pinned: a JSON Schema, or a pattern. */
#pragma once

#include "common/json/writer.h"
#include "replay/mutate/variation.h"

/* Appends a schema of the value's types and steady keys. */
void outline_value(const struct json *value, const struct variation *variation, struct buffer *out);

/* Appends one that each element of a list fits. False, and nothing, where it would say nothing. */
bool outline_elements(const struct json *list, const struct variation *variation,
                      struct buffer *out);

/* Whether a value names a file in a way that another machine would not. */
bool outline_has_local_path(const struct json *value);

/*
 * Appends, as a JSON string, a pattern for the start of a text. Varying words and local paths
 * match anything. False, and nothing, where no word is left.
 */
bool outline_text(struct span text, const struct variation *variation, struct buffer *out);
