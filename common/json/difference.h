/* Where two JSON values differ, whatever their spelling. */
#pragma once

#include "common/json/value.h"

/* `before` or `after` is NULL where that side has nothing at the pointer. */
typedef void json_difference_visit(void *context, struct span pointer, const struct json *before,
                                   const struct json *after);

/* Visits the deepest places that differ: members by their keys, and elements by their positions. */
void json_difference(const struct json *before, const struct json *after,
                     json_difference_visit *visit, void *context);
