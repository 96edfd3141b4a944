/* Whether a call is the one that a step or a tool pattern means. Masking can leave that open. */
#pragma once

#include "replay/oracle/check.h"

/* A zeroed one is ready for use. */
struct likeness {
    const struct call *call;
    const struct json *masked;
    const struct json *arguments; /* Parsed when a step first needs them. */
    bool tool_masked;
    struct json_reader masked_reader;
    struct json_reader arguments_reader;
};

/* The two questions below are then about this call. */
void likeness_read(struct likeness *likeness, const struct call *call);

enum truth likeness_matches(const struct likeness *likeness, const char *pattern);
enum truth likeness_is_step(struct likeness *likeness, const struct anchor *step);

void likeness_free(struct likeness *likeness);
