/* Arguments for a call that nobody has written: made from the schema, with values seen before. */
#pragma once

#include "replay/gaps/survey.h"
#include "replay/sample/role.h"

struct recollection {
    char *name;
    char *text;
    enum role role;
};

/* The texts that earlier steps have sent. Of two that fit alike, the later wins. */
struct recollections {
    struct recollection *items;
    size_t count;
    struct numbering roles; /* From 1, for each tool and name. */
};

/* Notes the texts in a value that a tool was sent under this name. */
void recollections_add(struct recollections *seen, const char *tool, const struct json *name,
                       const struct json *value);

/* Forgets all but the first `count`. */
void recollections_cut(struct recollections *seen, size_t count);
void recollections_free(struct recollections *seen);

/* Appends arguments that fit the tool's schema. False where none can be made. */
bool arguments_make(const struct tool_survey *tool, const struct recollections *seen,
                    struct buffer *out);

/*
 * Appends arguments of which one has a wrong type or is missing, and returns its name for the
 * caller to free. NULL where the schema refuses neither.
 */
char *arguments_spoil(const struct tool_survey *tool, const struct recollections *seen,
                      struct buffer *out);

/* The id in an earlier answer that an argument should take, or NULL. `favoured` may be NULL. */
const struct datum *arguments_find_capture(const struct survey *survey,
                                           const struct tool_survey *tool, const struct json *name,
                                           const struct subject *favoured);
