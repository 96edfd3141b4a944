/* What differs between two standings, and whether that is for the better. It does no I/O. */
#pragma once

#include "common/json/document.h"

/* Past this many, a list is only counted. */
#define COMPARISON_LISTED_MAX ((size_t)200)

/* Its members are in docs/tracking.md. Either standing may be a stranger's. */
void comparison_make(struct document *comparison, const struct json *before,
                     const struct json *after);

/* One that could not be made has not shown that all is well. */
static inline bool comparison_regressed(const struct json *comparison)
{
    return !comparison || json_is_true(json_member(comparison, "regression"));
}

/* Appends it for people. */
void comparison_append(struct buffer *out, const struct json *comparison);
