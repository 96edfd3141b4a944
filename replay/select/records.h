/*
 * A file of JSON objects, as people save one: a line for each, indented one after another, or in
 * one list. A record that cannot be read is a defect, and the next is read all the same.
 */
#pragma once

#include "common/json/config.h"

#define RECORDS_SIZE_MAX (128 * MIB)

struct records {
    struct config config;
    bool is_list;

    struct span rest;
    const struct json *element; /* The next of the list. */
    struct json **tapes;
    size_t tape_count;
};

/* A file that cannot be read is a defect, and has no records. */
void records_open(struct records *records, const char *path, struct defects *defects);
void records_start(struct records *records, const char *name, struct span bytes,
                   struct defects *defects);

/* The next object, valid until records_free; or NULL after the last. */
const struct json *records_next(struct records *records);

/* A member that must be there, and be of this type. Otherwise NULL, with a defect. */
const struct json *records_member(struct records *records, const struct json *object,
                                  const char *name, enum json_type type);

/* A record's "id", a string or a number, for the caller to free; or NULL, with a defect. */
char *records_id(struct records *records, const struct json *record);

void records_free(struct records *records);
