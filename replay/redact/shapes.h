/* What `redact` takes out unasked: the shapes of common credentials and personal data. */
#pragma once

#include "common/span.h"

struct shape {
    const char *name;
    const char *pattern; /* PCRE2. What comes before a \K stays. */
};

/* Ends with an empty row. */
extern const struct shape shapes[];

/* The name of the rule that takes out the whole value at this place of a record, or NULL. */
const char *shapes_claim(struct span field, struct span pointer);
