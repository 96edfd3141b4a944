/* What the mutator knows of each kind of file. Lists of words have spaces between them. */
#pragma once

#include "replay/source/source.h"

enum trait {
    TRAIT_SETTINGS = 1 << 0, /* Lines of `key: value`, not tokens. */
    TRAIT_DATA = 1 << 1,     /* JSON. */
    TRAIT_SLASH_COMMENTS = 1 << 2,
    TRAIT_HASH_COMMENTS = 1 << 3, /* Also directives and attributes. */
    TRAIT_NESTED_COMMENTS = 1 << 4,
    TRAIT_TEMPLATES = 1 << 5, /* JavaScript's, and its regular expression literals. */
    TRAIT_TRIPLE_QUOTES = 1 << 6,
    TRAIT_RAW_STRINGS = 1 << 7,  /* Go's `x`, Rust's r#"x"# and C++'s R"(x)". */
    TRAIT_LONG_STRINGS = 1 << 8, /* Any string may hold a line end. */
    TRAIT_COMPILED = 1 << 9,     /* 'x' is a character, and a missing name stops the build. */
    TRAIT_ANGLES = 1 << 10,      /* `<` may open a type or a tag. */
    TRAIT_LINE_STATEMENTS = 1 << 11,
    TRAIT_SHELL = 1 << 12,
};

struct language {
    const char *endings;
    const char *interpreters;
    unsigned traits;
    const char *imports;      /* Words that open a statement that is left alone. */
    const char *structure;    /* Words that open a line that cannot be removed. */
    const char *no_operation; /* Takes a removed statement's place. NULL where none is needed. */
};

/* NULL for a kind of file whose comments could not be told from its code. */
const struct language *language_of(const struct source_file *file);

bool words_have(const char *words, struct span word);

/* The text without a byte-order mark. */
struct span source_text(struct span bytes);

/* The line that holds `at`, without its end, looking at most `reach` bytes each way. */
struct span source_line_around(struct span text, const char *at, size_t reach);
