/* Whether a call is the one that a step or a tool pattern means. Masking can leave that open. */
#pragma once

#include "replay/oracle/check.h"
#include "replay/oracle/transcript.h"

/* A zeroed one is ready for use. */
struct likeness {
    const struct call *call;
    const struct json *masked;
    const struct json *arguments; /* Parsed when a step first needs them. */
    bool tool_masked;
    struct json_reader masked_reader;
    struct json_reader arguments_reader;
};

enum truth likeness_matches(struct span tool, bool tool_masked, const char *pattern);

/* The question below is then about this call. */
void likeness_read(struct likeness *likeness, const struct call *call);

/* The transcript holds the calls so far, for captures, and the tools, for matchers. */
enum truth likeness_is_step(struct likeness *likeness, const struct transcript *transcript,
                            size_t index);

/* Whether the tools' definitions bear on any of these steps. */
bool likeness_needs_tools(const struct steps *steps);

void likeness_free(struct likeness *likeness);
