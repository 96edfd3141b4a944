/* The traces and runs that a command line names. */
#pragma once

#include "common/cli/command.h"
#include "replay/oracle/evaluation.h"

/*
 * Adds the path of each, once. A folder stands for the runs and the other traces below it. A name
 * that is no path is a trace's or a run's, and `latest` is the later of the two.
 *
 * It also loads --evaluation; or else the one that the runs among them were made with, if any.
 */
bool sources_load(const struct invocation *invocation, struct list *paths,
                  struct evaluation *evaluation, struct defects *defects, struct error *err);
