/* A file of transcripts: unpacked, decoded, and cut into entries that hold one transcript each. */
#pragma once

#include "common/error.h"
#include "common/json/reader.h"

/* Of a file, once it is unpacked. */
#define SOURCE_BYTES_MAX (1024 * MIB)

struct source_entry {
    size_t line;              /* Where it starts, or where its flaw is. From 1. */
    const struct json *value; /* NULL where it is no JSON. */
    const char *flaw;
    const char *remedy;
};

struct source_listener {
    void *context;

    /* The entry is valid until it returns. False stops the reading. */
    bool (*take)(void *context, const struct source_entry *entry);
};

/* Gives the file's text as UTF-8, without comments. `-` is the standard input. */
bool source_load(const char *path, struct buffer *text, struct error *err);

/* `messages` is as in struct layout. False if the listener stopped it. */
bool source_split(struct span text, const char *messages, struct source_listener listener);
