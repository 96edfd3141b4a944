/* The traces and runs that a command line names. */
#pragma once

#include "common/cli/command.h"

/*
 * Adds the path of each, once. A folder stands for the runs and the other traces below it. A name
 * that is no path is a trace's or a run's, and `latest` is the later of the two.
 */
bool sources_gather(const struct invocation *invocation, struct list *paths, struct error *err);

/*
 * Sets `path` to the evaluation that the runs among them were made with, for the caller to free;
 * or leaves it NULL, where there is no run that can be read. Runs of different evaluations are
 * refused.
 */
bool sources_find_evaluation(const struct list *paths, char **path, struct error *err);
