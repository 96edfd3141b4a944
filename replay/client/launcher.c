#include "replay/client/launcher.h"

#include "common/cli/command.h"
#include "common/path.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

bool launcher_begin(struct list *argv, const char *command, struct error *err)
{
    char *program = path_program("bellglass", err);
    if (!program)
        return false;
    list_take(argv, program);
    list_add(argv, command);
    return true;
}

bool launcher_spawn(const struct list *argv, int input, int output, int errors, pid_t *pid,
                    struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    int cause = input < 0 ? 0 : posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (cause == 0 && output >= 0)
        cause = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (cause == 0 && errors >= 0)
        cause = posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (cause == 0)
        cause = posix_spawn(pid, argv->items[0], &actions, &attributes, argv->items, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = cause;
    return cause == 0 || error_errno(err, "cannot start %s", argv->items[0]);
}

bool launcher_wait(pid_t pid, int *status, struct error *err)
{
    int ending;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &ending, 0)) < 0)
        return error_errno(err, "cannot wait for the sandbox");
    *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : EXIT_OWN_FAILURE;
    return true;
}
