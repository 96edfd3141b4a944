/* Choosing traces and calls by server, user, label, tool and date, with the flags that do it. */
#pragma once

#include "common/cli/command.h"
#include "replay/calls/call.h"
#include "replay/store/period.h"

/* Rows for a command's table of flags. Add HELP_TIMES to its description. */
/* clang-format off */
#define FLAGS_SELECTION                                                                            \
    { "since", "TIME", "Take only what happened at or after TIME", 0 },                            \
    { "until", "TIME", "Take only what happened by TIME; a day is included", 0 },                  \
    { "on", "TIME", "Both of those: one day, week or month", 0 },                                  \
    { "server", "PATTERN", "Take only these servers; * matches any text", 0 },                     \
    { "tool", "PATTERN", "Take only these tools", 0 },                                             \
    { "user", "PATTERN", "Take only what these accounts ran", 0 },                                 \
    { "label", "KEY=PATTERN", "Take only traces with this label", 0 }
/* clang-format on */

/* Patterns of one list are alternatives, as are labels with one key. An empty list takes all. */
struct selection {
    struct period period;
    struct list servers;
    struct list tools;
    struct list users;
    struct list labels;
};

/* Fills a zeroed selection from those of FLAGS_SELECTION that the command has. */
bool selection_read(struct selection *selection, const struct invocation *invocation,
                    struct error *err);
void selection_free(struct selection *selection);

/* Whether it can leave anything out. */
bool selection_is_narrow(const struct selection *selection);

/* By server, user and labels. A server matches by any name in the header: see origin.h. */
bool selection_takes_header(const struct selection *selection, const struct json *header);

/* By tool, and by the time at which the call was made. */
bool selection_takes_call(const struct selection *selection, const struct call *call);

/*
 * Drops the traces that it does not take. With tools, a trace is taken for one call that is taken;
 * without, for running during the period. One that cannot be read far enough to tell is kept.
 */
void selection_filter(const struct selection *selection, struct list *paths);
