/* Starts the `bellglass` that lies beside this program, as `run` or `exec`. */
#pragma once

#include "common/error.h"
#include "common/list.h"

#include <sys/types.h>

/* Fills an empty list with the program's path and the command. The caller adds the arguments. */
bool launcher_begin(struct list *argv, const char *command, struct error *err);

/* `input`, `output` and `errors` become its stdin, stdout and stderr. -1 leaves it ours. */
bool launcher_spawn(const struct list *argv, int input, int output, int errors, pid_t *pid,
                    struct error *err);

/* Waits for its exit status. A signal can only be its own failure, not that of what it confines. */
bool launcher_wait(pid_t pid, int *status, struct error *err);
