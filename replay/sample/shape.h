/*
 * A shape is the schemas that one value must satisfy together, with references followed and one
 * branch taken from each choice. An odometer leads through all the ways of choosing.
 */
#pragma once

#include "common/json/value.h"

#define SHAPE_PARTS_MAX 32
#define ODOMETER_DIGITS 12

/* A zeroed odometer takes the first option of every choice. */
struct odometer {
    uint8_t digits[ODOMETER_DIGITS];
    uint8_t limits[ODOMETER_DIGITS];
    uint8_t used;
};

/* Gives a number below `count`, or 0. */
size_t odometer_pick(struct odometer *odometer, size_t count);

/* Moves on to the next way of making the picks so far. False after the last. */
bool odometer_advance(struct odometer *odometer);

/* The schema that references point into, and the work that may still be done on it. */
struct shape_source {
    const struct json *root;
    uint64_t steps;
};

bool shape_spend(struct shape_source *source, uint64_t steps);

/* Like json_member_named, but it pays for the search. */
const struct json *shape_member(struct shape_source *source, const struct json *object,
                                struct span name);

struct shape {
    struct shape_source *source;
    const struct json *parts[SHAPE_PARTS_MAX];
    size_t count;
};

/* Adds a schema as it is. NULL adds nothing. */
void shape_add(struct shape *shape, const struct json *schema);

/* Adds what the parts refer to, combine or choose. False where no value can fit. */
bool shape_expand(struct shape *shape, struct odometer *odometer);

/* The keyword's value in the first part that has it. */
const struct json *shape_keyword(const struct shape *shape, const char *keyword);

/* The strictest value of a keyword such as minItems, and of one such as maxItems. */
size_t shape_least(const struct shape *shape, const char *keyword);
size_t shape_most(const struct shape *shape, const char *keyword);

/* Sets of types. Numbers are split in two, because "integer" takes only some of them. */
enum {
    TYPE_STRING = 1,
    TYPE_WHOLE = 2,
    TYPE_FRACTION = 4,
    TYPE_BOOLEAN = 8,
    TYPE_OBJECT = 16,
    TYPE_ARRAY = 32,
    TYPE_NULL = 64,
    TYPE_ANY = 127,
};

unsigned type_of_value(const struct json *value);
unsigned shape_types(const struct shape *shape);

/* The types that an argument may have. In doubt, a type is among them. */
unsigned shape_argument_types(struct shape_source *source, struct span name);
