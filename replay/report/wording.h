/* What a report says of an item. Its details are the lines that `score` prints. */
#pragma once

#include "replay/report/items.h"

/* A copy that is safe to show, cut with an ellipsis once that has `limit` bytes. */
char *wording_safe(struct span text, size_t limit);

/* The same, but line ends and tabs stay as they are. */
char *wording_safe_lines(struct span text, size_t limit);

/* Like wording_safe, for a string's text or another value's source.
 * NULL for nothing, null and "". */
char *wording_of(const struct json *value, size_t limit);

/* Sets `message`, unless it is set, and `detail` and `waiver`. */
void wording_describe(struct item *item, const struct score *score);
