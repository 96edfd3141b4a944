/* bellglass: runs the commands below, and hands every other to bellglass-replay. */
#include "common/cli/main.h"
#include "common/path.h"
#include "proxy/command/commands.h"

static const struct command *const commands[] = { &run_command, &exec_command, &doctor_command,
                                                  &bridge_command };

int main(int argc, char **argv)
{
    char help[] = "--help";
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = help;
    }
    for (size_t i = 0; argc > 1 && i < COUNT(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return main_run(commands[i], argv + 2);

    struct error err = { 0 };
    AUTO_FREE char *replay = path_program("bellglass-replay", &err);
    if (replay) {
        execv(replay, argv);
        error_store_errno(&err, "cannot run %s", replay);
    }
    return main_fail(&err, argv);
}
