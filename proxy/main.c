/* bellglass: runs the commands below, and hands every other to bellglass-replay. */
#include "common/front/main.h"
#include "common/front/complete.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/command/commands.h"

static const struct command *find_command(const char *name)
{
    static const struct command *const commands[] = { &run_command, &exec_command, &doctor_command,
                                                      &bridge_command };
    for (size_t i = 0; i < COUNT(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}

int main(int argc, char **argv)
{
    char help[] = "--help";
    if (argc > 2 && main_asks_for_help(argv[1]) && argv[2][0] != '-') {
        argv[1] = argv[2];
        argv[2] = help;
    }
    const struct command *command;
    if (argc > 1 && (command = find_command(argv[1])))
        return main_run(command, argv + 2);
    if (argc > 3 && strcmp(argv[1], COMPLETE_REQUEST) == 0 && (command = find_command(argv[2]))) {
        struct completion completion = { 0 };
        completion_find(&completion, command, argv + 3);
        return completion_finish(&completion);
    }

    memory_fail_with(EXIT_HOST);
    struct error err = { 0 };
    AUTO_FREE char *replay = path_program("bellglass-replay", &err);
    if (replay) {
        execv(replay, argv);
        error_store_errno(&err, "cannot run %s", replay);
    }
    return main_fail(&err, argv);
}
