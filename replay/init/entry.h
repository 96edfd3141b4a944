/* The registry entry of a drafted evaluation: a policy, made fit to commit and to move. */
#pragma once

#include "common/policy/policy.h"

struct init_entry {
    const struct policy *policy;
    const char *root;   /* Absolute and free of links, as is the next. */
    const char *folder; /* Where the command was typed. */
    const struct list *tools;
};

/*
 * Writes what differs from the default policy. Paths start at the root, or else at ~/, where they
 * can. A variable keeps its value only where that is no secret.
 */
void init_entry_write(const struct init_entry *entry, struct json_writer *writer);

/* Whether a variable, NAME or NAME=VALUE, is written by its name alone. */
bool init_variable_is_secret(const struct policy *policy, const char *variable);

/* The way from one absolute folder to a path, such as "../..", for the caller to free. */
char *init_path_between(const char *from, const char *to);

/* Gives a policy a recorded command, with the paths in the recorded `folder` made relative. */
void init_adopt_command(struct policy *policy, const struct json *command, const char *folder);
