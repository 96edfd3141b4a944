/*
 * Rules out nearly every place in a text as the start of a secret, at a cost that does not grow
 * with their number. It knows the head of each form of each secret, and that a match spells its
 * head with those bytes, escapes and breaks. So no match starts shortly before a byte that no head
 * has, or before four plain bytes, a gram, that no head has in a row. This holds for JSON source
 * as it does for decoded text. The pass itself is `sift`, in common/sweep.
 */
#pragma once

#include "common/span.h"

#define STRAINER_HEAD_MIN ((size_t)8)
#define STRAINER_HEAD ((size_t)16)
#define STRAINER_GRAM ((size_t)4)
#define STRAINER_STEP ((size_t)48)
#define STRAINER_HASH_BITS 16

/* A zeroed one needs a head before it is used. */
struct strainer {
    size_t reach;              /* The size of the shortest head. */
    bool takes_foreign;        /* Some head has a backslash, or a byte past ASCII. */
    unsigned char columns[16]; /* For a byte's low four bits, the rows that heads have. */
    uint64_t grams[(1 << STRAINER_HASH_BITS) / 64];
};

/* The row for a byte's high four bits. Bytes past ASCII share one, and control bytes another. */
static const unsigned char strainer_rows[16] = { 1, 1, 2, 4, 8, 16, 32, 64, [8 ... 15] = 128 };

/* The same in either letter case. */
static inline uint32_t strainer_hash(const char gram[STRAINER_GRAM])
{
    uint32_t word;
    memcpy(&word, gram, sizeof(word));
    return (word | 0x20202020U) * 0x9E3779B1U >> (32 - STRAINER_HASH_BITS);
}

static inline bool strainer_has_gram(const struct strainer *strainer,
                                     const char gram[STRAINER_GRAM])
{
    uint32_t hash = strainer_hash(gram);
    return strainer->grams[hash / 64] >> hash % 64 & 1;
}

/* Takes the head of a form, which has at least STRAINER_HEAD_MIN bytes. */
void strainer_add(struct strainer *strainer, struct span form);
