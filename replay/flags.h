/* Reads the kinds of flag and operand that several commands have. */
#pragma once

#include "common/cli/command.h"

/* The first operand, or else `usual`. */
const char *flags_operand_or(const struct invocation *invocation, const char *usual);

/* Adds each value of a flag that may be repeated, in the order typed. */
void flags_collect(const struct invocation *invocation, const char *name, struct list *values);

/* Leaves `number` as it is where the flag was not given. */
bool flags_read_number(const struct invocation *invocation, const char *name, int64_t min,
                       int64_t max, int64_t *number, struct error *err);

/* Whether all of the text is a number from `min` to `max`. */
bool flags_parse_decimal(const char *text, double min, double max, double *number);

/* These two set a usage error, and return false. */
bool flags_refuse(const char *problem, const char *remedy, struct error *err);
bool flags_refuse_value(const char *name, const char *value, const char *remedy, struct error *err);
