/* The steps that would close the gaps for which the plan has no call. */
#pragma once

#include "replay/gaps/survey.h"

struct proposal {
    enum gap_kind purpose; /* A malformed call, a read-back, or a call that should succeed. */
    const struct tool_survey *tool;
    const struct tool_survey *writer; /* For a read-back: one of several that scouts try. */
    char *argument;                   /* The malformed one. */
    char *id;
    struct buffer step; /* Empty where no arguments could be made. */
    bool waived;
};

static inline bool proposal_is_plain_call(const struct proposal *proposal)
{
    return proposal->purpose == GAP_UNCALLED_TOOL || proposal->purpose == GAP_NO_SUCCESS;
}

/*
 * In the order in which scouts take them. Those that change nothing come first, so that their
 * answers hold with or without the others; malformed calls come last, as they may end a server.
 */
struct proposals {
    struct proposal *items;
    size_t count;
    struct list ids; /* Those of the plan too. */
    bool incomplete;
};

void proposals_make(struct proposals *proposals, const struct survey *survey);
void proposals_free(struct proposals *proposals);

/* Makes an id of these words that `taken` does not have yet, and adds it. `field` may be NULL. */
const char *id_coin(struct list *taken, const char *start, const char *tool, const char *field);

/* Opens a step's object, and writes all but its arguments. `server` may be NULL. */
void step_put_head(struct json_writer *writer, const char *id, const char *server,
                   const char *tool);
