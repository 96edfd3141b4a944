/*
 * Answers `bellglass --complete WORD...`, which the scripts in contrib/completions call with the
 * words before the cursor and the one under it. The first line of the answer says what the shell
 * should add by itself: "files", "folders", "command" (a command line, after --) or "nothing".
 * Each further line is a candidate, and perhaps a tab and what it means. The shell filters them.
 */
#pragma once

#include "common/cli/command.h"

#define COMPLETE_REQUEST "--complete"

struct completion {
    bool files;
    bool folders;
    bool command;
    struct buffer candidates;
};

/* `words` follow the command's name. There is at least one. */
void completion_find(struct completion *completion, const struct command *command, char **words);

void completion_offer(struct completion *completion, struct span word, const char *meaning);

/* Prints the answer, frees it, and gives the exit status. */
int completion_finish(struct completion *completion);
