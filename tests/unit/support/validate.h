/* Schemas and instances as one-line sketches, with ' for ". */
#pragma once

#include "common/schema/schema.h"

#define SCHEMA_PLAIN ((struct schema_options){ 0 })

/*
 * Compiles and checks, and tells the outcome in a text that is valid until the next call: "valid",
 * "POINTER: CAUSE", "gave up at POINTER: CAUSE", or "defect at VALUE: MESSAGE. RECOVERY" with
 * "unsupported" for "defect" where it is. The text has ' for " too.
 */
const char *validate_with(struct schema_options options, const char *schema, const char *instance);

static inline const char *validate(const char *schema, const char *instance)
{
    return validate_with(SCHEMA_PLAIN, schema, instance);
}

/* `head`, `count` times `part`, and `tail`, for the caller to free. A # in `part` counts up. */
char *validate_repeat(const char *head, const char *part, size_t count, const char *tail);
