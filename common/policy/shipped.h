/* The policies in policies/, embedded at build time. */
#pragma once

#include "common/span.h"

struct shipped_policy {
    const char *name;
    struct span text;
};

/* Ends with an empty row. */
extern const struct shipped_policy shipped_policies[];
