/* JSON numbers as the decimals that they are: nothing is rounded through a double. */
#pragma once

#include "common/json/value.h"

/* The largest integer that every JSON reader holds exactly. */
#define JSON_SAFE_INTEGER ((INT64_C(1) << 53) - 1)

/* Orders two numbers as strcmp orders strings. */
int json_number_compare(const struct json *a, const struct json *b);

/* Reads a number that is whole and fits, however it is spelled: 100, 100.0 or 1e2. */
bool json_to_integer(const struct json *value, int64_t *integer);

/* The nearest double, for figures and never for identity. 0 for another type. */
double json_to_double(const struct json *value);

/* Whether it is a number without a fraction, of whatever size. */
bool json_number_is_whole(const struct json *value);

/* Whether it is a number above 0 with at most 37 significant digits, as the next one needs. */
bool json_number_is_divisor(const struct json *value);
bool json_number_is_multiple(const struct json *number, const struct json *divisor);

/* The same for every spelling of one number. */
uint64_t json_number_hash(const struct json *number);
