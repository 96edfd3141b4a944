/* The arguments of a call, held against the tool's schema and against what the case expects. */
#pragma once

#include "common/json/config.h"
#include "replay/select/figures.h"

#define ARGUMENTS_MAX ((size_t)1000)

/* What a tool's schema says of the names of its arguments. */
struct parameters {
    bool known;   /* The tool has a schema, and all of it could be followed. */
    bool is_open; /* It says that other names are welcome. */
    struct roster declared;
    struct roster required;
};

/* Follows allOf, anyOf, oneOf and references within the schema, which may be NULL. */
void parameters_read(struct parameters *parameters, const struct json *schema);
void parameters_free(struct parameters *parameters);

bool parameters_allow(const struct parameters *parameters, struct span name);

/* Notes the defects of a case's expected arguments, which are an object. */
void arguments_check(struct config *config, const struct json *expected);

/* Sets the traits. Any of the three may be NULL, and `given` may be JSON inside a string. */
void arguments_grade(struct pick *pick, const struct parameters *parameters,
                     const struct json *expected, const struct json *given);
