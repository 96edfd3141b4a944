/* Two results of `select`, compared case by case. It does no I/O. */
#pragma once

#include "common/error.h"
#include "common/json/document.h"

/* Its members are in docs/selection.md. A figure that worsens by more than `max_drop` regresses. */
bool versus_make(struct document *versus, const struct json *before, const struct json *after,
                 double max_drop, struct error *err);

/* Appends it for people. */
void versus_append(struct buffer *out, const struct json *versus);
