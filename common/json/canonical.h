/* The canonical form of RFC 8785: one spelling for each value, so that it can be hashed. */
#pragma once

#include "common/digest.h"
#include "common/json/value.h"

/*
 * Numbers go through a double, as the RFC demands. What it leaves undefined still gets one form:
 * a lone surrogate is escaped, and a number past a double's range stays as written.
 */
void json_canonical(const struct json *value, struct buffer *out);

struct digest json_canonical_digest(const struct json *value);
