/* A command as a table row: its flags, its help, and what it was invoked with. */
#pragma once

#include "common/json/config.h"
#include "common/list.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_GATE_FAILED = 1,
    EXIT_INVALID = 3,
    EXIT_CUT_SHORT = 4,
    EXIT_DEFECTS = 10,
    EXIT_PREFLIGHT = 11,
    EXIT_HOST = 12,
    EXIT_USAGE = 64,
    EXIT_OWN_FAILURE = 125,
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127,
};

struct flag {
    const char *name; /* Without its dashes. */
    const char
        *value; /* What help calls the value, which tells completion too. NULL for a switch. */
    const char *help;
    char letter;
};

struct given_flag {
    const struct flag *flag;
    const char *value;
};

struct invocation {
    struct given_flag *flags; /* In the order typed. */
    size_t flag_count;
    struct list operands;
    struct list command; /* What follows `--`, where the command takes one. */

    /* Filled in by the command. */
    struct defects defects;
    int status;
};

struct command {
    const char *name;
    const char *usage; /* What follows the name, as usage.h reads it. */
    const char *description;
    const char *example;

    const struct flag *flags;                       /* Ends with an empty row. May be NULL. */
    const struct flag *(*more_flags)(size_t index); /* From another table, until NULL. */
    size_t min_operands;
    size_t max_operands;
    bool takes_command; /* Its operands are another program's command line. */
    bool stands_in;     /* It exits with that program's status, so its own failures are 125. */

    bool (*run)(struct invocation *invocation, struct error *err);
};

/* The index-th of all the command's flags, --help included; NULL after the last. */
const struct flag *command_flag(const struct command *command, size_t index);

/* The flag that is typed as "--name" or "-x", or NULL. */
const struct flag *command_flag_typed(const struct command *command, struct span typed);

/* Gives the error the command's usage as its remedy, and returns false. */
bool command_advise_help(const struct command *command, struct error *err);

/* `arguments` are the words after the command's name. */
bool invocation_parse(struct invocation *invocation, const struct command *command,
                      char **arguments, struct error *err);
void invocation_free(struct invocation *invocation);

bool invocation_has(const struct invocation *invocation, const char *name);

/* The flag's last value, or NULL. */
const char *invocation_value(const struct invocation *invocation, const char *name);
