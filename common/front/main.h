/* The body of `main` in both user-facing programs: the one place that prints errors. */
#pragma once

#include "common/cli/command.h"

/* Parses the words after the command's name, runs it or prints its help, and gives the status. */
int main_run(const struct command *command, char **arguments);

/* Whether the word, in the place of a command's name, is help, --help or -h. */
bool main_asks_for_help(const char *word);

/* Prints an error that arose before any command was chosen, and gives the status. */
int main_fail(const struct error *err, char **arguments);

/* Appends the line that --json prints for an error. */
void main_append_error(struct buffer *out, const struct error *err, const struct defects *defects);
