/* The traces and runs that a command line names. */
#pragma once

#include "common/cli/command.h"
#include "replay/oracle/evaluation.h"

/* Rows for a command's table of flags. Add HELP_TIMES to its description. */
/* clang-format off */
#define FLAGS_SOURCES                                                                              \
    { "server", "PATTERN", "Take only traces of these servers; * matches any text", 0 },           \
    { "tool", "PATTERN", "Take only traces with a call of these tools", 0 },                       \
    { "with-label", "KEY=PATTERN", "Take only traces with this label", 0 },                        \
    { "since", "TIME", "Take only traces that ran at or after TIME", 0 },                          \
    { "until", "TIME", "Take only traces that ran by TIME; a day is included", 0 }
/* clang-format on */

/*
 * Adds the path of each, once. A folder stands for the runs and the other traces below it. A name
 * that is no path is a trace's or a run's, and `latest` is the later of the two.
 *
 * It also loads --evaluation; or else the one that the runs among them were made with, if any.
 */
bool sources_load(const struct invocation *invocation, struct list *paths,
                  struct evaluation *evaluation, struct defects *defects, struct error *err);
