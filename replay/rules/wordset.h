/*
 * Finds many short words in one pass. A letter stands for either case, a digit for any digit, and
 * _ for white space too. The start of a text counts as white space.
 */
#pragma once

#include "common/span.h"

#define WORDSET_WORDS_MAX 255
#define WORDSET_HASH_BITS 14

/* A zeroed one is empty. */
struct wordset {
    struct wordset_word {
        uint64_t bytes;
        uint64_t mask;
        uint32_t tags;
        uint8_t next;               /* Another whose first four bytes have the same hash. */
    } words[WORDSET_WORDS_MAX + 1]; /* From 1. */
    size_t count;

    /* By that hash. `is_taken` repeats `first` as a bit that the inner loop need not make. */
    uint8_t first[1 << WORDSET_HASH_BITS];
    bool is_taken[1 << WORDSET_HASH_BITS];

    unsigned char sign; /* The one word of a single byte. */
    uint32_t sign_tags;
};

/* A word has 4 to 8 bytes, or is the set's one sign. A final ? is a letter, a digit, _ or -. */
void wordset_add(struct wordset *set, struct span word, uint32_t tags);

typedef void wordset_visitor(void *context, size_t offset, uint32_t tags);

/*
 * Visits each place where words start, in order, with the tags of them all. Returns whether the
 * text is plain: only printable ASCII and white space.
 */
bool wordset_scan(const struct wordset *set, struct span text, wordset_visitor *visit,
                  void *context);
