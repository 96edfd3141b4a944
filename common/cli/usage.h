/*
 * Reads a command's usage, so that help, errors and completion agree. It has a line for each form.
 * A word in capitals stands for a value, a word in lower case for itself, and | parts alternatives.
 */
#pragma once

#include "common/cli/command.h"

/* Appends "Usage: bellglass NAME FORM", with a line for each form. */
void usage_append(struct buffer *out, const struct command *command);

/* What a form calls its index-th operand, without brackets and dots. Empty where it has none. */
struct span usage_operand(struct span form, size_t index);

/* Whether the word stands for itself. */
bool usage_is_literal(struct span word);
