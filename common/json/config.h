/*
 * JSON files that people type: policies and evaluations. They may have comments, trailing commas,
 * any line ends and a byte-order mark. Whatever is wrong with one is collected as defects, each
 * with its line, column and remedy, so that one pass lists them all.
 */
#pragma once

#include "common/error.h"
#include "common/json/reader.h"

#define CONFIG_SIZE_MAX (16 * MIB)

/* Past this many, defects are only counted. */
#define DEFECTS_KEPT ((size_t)200)

struct defect {
    char *file;
    size_t line; /* From 1; 0 where the defect is the whole file's. */
    size_t column;
    char *message;
    char *recovery;
};

struct defects {
    struct defect *items;
    size_t count;
    size_t total;
};

struct config {
    char *name;
    struct buffer text;
    struct json_reader reader;
    const struct json *root;
    struct defects *defects;
    size_t pattern_bytes; /* What the patterns in it take, once compiled. */
};

/* These two return false, with a defect, where the file cannot be read as JSON. */
bool config_load(struct config *config, const char *path, struct defects *defects);
bool config_parse(struct config *config, const char *name, struct span bytes,
                  struct defects *defects);
void config_free(struct config *config);

/* For a file of several values: start, then parse each part of `text` into `root`. */
void config_start(struct config *config, const char *name, struct span bytes,
                  struct defects *defects);
bool config_parse_part(struct config *config, struct span part);

/* Notes a defect at a value or a key. Returns false. */
PRINTF_LIKE(4)
bool config_defect(struct config *config, const struct json *at, const char *recovery,
                   const char *format, ...);

/* Checks a value's type. `what` names it in the defect, such as "\"tools\"". */
bool config_expect(struct config *config, const struct json *value, enum json_type type,
                   const char *what);

/* A string without NULs, for the caller to free; or NULL, with a defect. */
char *config_string(struct config *config, const struct json *value, const char *what);

/* The PCRE2 pattern that stands at `at`, for the caller to free; or NULL, with a defect. */
struct pattern *config_pattern(struct config *config, const struct json *at, struct span source);

/* Notes a key that is not known. `nearest` may be NULL. */
void config_unknown_key(struct config *config, const struct json *key, const char *nearest);

/* Notes each key of an object that is not in `known`, which ends with NULL. */
void config_check_keys(struct config *config, const struct json *object, const char *const *known);

/* True if there are none. Otherwise `err` describes the first. */
bool defects_none(const struct defects *defects, struct error *err);

/* Appends such as "policy.json:3:14". */
void defect_place(const struct defect *defect, struct buffer *out);

void defects_free(struct defects *defects);
