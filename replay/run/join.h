/* Makes one sealed run of the runs of a job's shards. */
#pragma once

#include "replay/run/run.h"

/*
 * `parts` are all the shards of one job, open and in order. It takes their arms. Returns the path
 * of the run in `folder`/runs, or NULL. The same parts always give the same run, and give it once.
 */
char *runs_join(struct run *parts, size_t count, const char *folder, bool trusted,
                struct error *err);
