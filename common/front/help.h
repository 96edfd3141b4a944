/* Lays out help for the width of the terminal. docs/man/help.awk makes bellglass(1) of it. */
#pragma once

#include "common/cli/command.h"

void help_print(const struct command *command);

/* Prints a name, and its text filled from `column` on. */
void help_print_entry(const char *name, size_t column, const char *text);

/* Fills prose. A line that is indented, empty or ends a sentence keeps its line end. */
void help_print_text(const char *text);
