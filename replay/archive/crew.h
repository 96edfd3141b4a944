/* Shares a list of jobs among the processors. */
#pragma once

#include <stddef.h>

#define CREW_MAX ((size_t)8)

/* Calls `job` once for each index below `count`. No two jobs run at once as the same `worker`. */
void crew_run(size_t count, void (*job)(void *context, size_t index, size_t worker), void *context);
