/*
 * Mutants of source and config files: small edits that a good evaluation should notice. Comments,
 * documentation, imports and logging are left alone. Nothing here does I/O.
 */
#pragma once

#include "common/buffer.h"

/* A larger file gets no mutants. */
#define SOURCE_SIZE_MAX (4 * MIB)

struct source_file {
    const char *name; /* From the project's root. Its ending, or a #! line, tells the language. */
    struct span bytes;
};

enum source_kind {
    SOURCE_COMPARISON,
    SOURCE_BOOLEAN,
    SOURCE_NUMBER,
    SOURCE_STRING,
    SOURCE_REMOVED_LINE,
};

struct source_mutant {
    /* Such as "S-3fa09c17be". No seed changes it, nor an edit that leaves its line alone. */
    char id[16];
    enum source_kind kind;
    size_t file; /* An index into the files. */
    size_t line; /* From 1. */
    size_t offset;
    size_t length;
    char replacement[24];
};

struct source_skip {
    size_t file;
    const char *reason; /* Follows the name in a sentence, such as "is minified". */
};

struct source_mutants {
    struct source_mutant *items; /* By file, then by offset. */
    size_t count;
    size_t possible; /* How many there would be without a maximum. */

    struct source_skip *skipped; /* The files that have none at all. */
    size_t skipped_count;
};

/*
 * Draws at most `maximum`. Files take turns, and so do the kinds within a file. A larger maximum
 * only adds mutants, and the order of the files does not change which are drawn.
 */
struct source_mutants source_mutate(const struct source_file *files, size_t count, uint64_t seed,
                                    size_t maximum);

void source_mutants_free(struct source_mutants *mutants);

/* One replacement within a file's bytes. */
struct source_edit {
    size_t offset;
    size_t length;
    struct span replacement;
};

static inline struct source_edit source_edit_of(const struct source_mutant *mutant)
{
    return (struct source_edit){ mutant->offset, mutant->length, span_of(mutant->replacement) };
}

/* Appends the edited file. */
void source_apply(struct span bytes, struct source_edit edit, struct buffer *out);

/*
 * Appends a unified diff for `patch -p1`. Only a very long line is cut down, to the part around
 * the edit. The bytes are the file's own, so make them safe before showing them.
 */
void source_diff(const struct source_file *file, struct source_edit edit, struct buffer *out);
