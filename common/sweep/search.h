/* The sweeps that search: for one short text, and for where any of a strainer's may start. */
#pragma once

#include "common/sweep/block.h"
#include "common/sweep/strainer.h"

static bool sweep_contains(struct span text, struct span part)
{
    size_t last = part.size - 1;
    if (text.size < VECTOR_BLOCK + last)
        return span_contains(text, part);
    size_t final = text.size - last - VECTOR_BLOCK;
    for (size_t at = 0; at < final + VECTOR_BLOCK; at += VECTOR_BLOCK) {
        const char *block = text.data + size_min(at, final);
        uint64_t starts = block_equals(block, (unsigned char)part.data[0])
            & block_equals(block + last, (unsigned char)part.data[last]);
        for (; starts; starts &= starts - 1)
            if (memcmp(block + __builtin_ctzll(starts), part.data, part.size) == 0)
                return true;
    }
    return false;
}

static inline lane_flags is_in_alphabet(const struct strainer *strainer, lane_bytes byte)
{
    return (lane_flags)((lanes_look_up(strainer->columns, byte & 15)
                         & lanes_look_up(strainer_rows, byte >> 4))
                        != 0);
}

struct escapes {
    uint64_t tails;   /* May belong to one, after its backslash or percent sign. */
    uint64_t foreign; /* Backslashes that, if they start one, stand for a character past ASCII. */
};

static inline struct escapes find_escapes(const char *block, uint64_t backslashes,
                                          uint64_t percents)
{
    struct escapes escapes = { .tails = backslashes << 1 };
    uint64_t units = escapes.tails & block_equals(block, 'u');
    if (units) {
        uint64_t zeros = block_equals(block, '0');
        uint64_t ascii = units & zeros >> 1 & zeros >> 2 & block_between(block, '0', '7') >> 3;
        uint64_t legible = ~backslashes >> 1 & ~backslashes >> 2 & ~backslashes >> 3;
        escapes.foreign = (units & legible & ~ascii) >> 1;
        units |= units << 1;
        escapes.tails |= units << 1 | units << 3;
        /* Decoded, \u0025 or \u005C starts another escape, and \u0032 may be part of one. */
        percents |= ascii << 4;
    }
    percents |= percents << 1; /* The longest is %2525XX. */
    escapes.tails |= percents << 1 | percents << 3 | percents << 5;
    return escapes;
}

/* The bits that start four set ones in a row. */
static inline uint64_t runs_of_4(uint64_t bits)
{
    bits &= bits >> 1;
    return bits & bits >> 2;
}

/*
 * The starts that evenly spaced grams rule out, each for a stretch that ends at it. No look-up
 * waits for another here, and in plain text they leave nothing to do.
 */
static inline uint64_t ruled_out_at_intervals(const struct strainer *strainer, const char *block,
                                              uint64_t grams)
{
    size_t stride = strainer->reach - STRAINER_GRAM + 1;
    uint64_t unknown = 0; /* At the first start of each stretch. */
    for (size_t first = 0; first < STRAINER_STEP; first += stride)
        unknown |= (uint64_t)!strainer_has_gram(strainer, block + first + stride - 1) << first;
    unknown &= grams >> (stride - 1);
    return (unknown << stride) - unknown;
}

/* Drops each start that is followed too soon by a gram that no match holds. */
static inline uint64_t sift_by_grams(const struct strainer *strainer, const char *block,
                                     uint64_t starts, uint64_t grams)
{
    uint64_t kept = 0;
    starts &= ~ruled_out_at_intervals(strainer, block, grams);
    while (starts) {
        uint64_t first = starts & -starts;
        uint64_t in_reach = grams & ((first << (strainer->reach - STRAINER_GRAM + 1)) - first);
        if (!in_reach) {
            kept |= first;
            starts ^= first;
            continue;
        }
        /* The furthest gram rules out the most. */
        unsigned furthest = 63 - (unsigned)__builtin_clzll(in_reach);
        if (strainer_has_gram(strainer, block + furthest))
            grams ^= UINT64_C(1) << furthest;
        else
            starts &= ~UINT64_C(1) << furthest;
    }
    return kept;
}

/* Blocks overlap, so that each holds all that decides on its starts, and nothing is carried. */
static uint64_t sweep_sift(const struct strainer *strainer, struct span text, size_t *from)
{
    _Static_assert(STRAINER_STEP + STRAINER_HEAD <= VECTOR_BLOCK, "a head lies within its block");

    char room[VECTOR_BLOCK];
    for (size_t at = *from; at + strainer->reach <= text.size; at += STRAINER_STEP) {
        const char *block = block_at(text, at, room);
        uint64_t backslashes = block_equals(block, '\\');
        uint64_t percents = block_equals(block, '%');
        struct escapes escapes = find_escapes(block, backslashes, percents);
        uint64_t allowed = escapes.tails | BLOCK_WHERE(block, is_in_alphabet(strainer, byte));
        uint64_t runs = runs_of_4(strainer->takes_foreign ? allowed : allowed & ~escapes.foreign);
        runs &= runs >> 4;
        uint64_t starts =
            runs & runs >> (strainer->reach - 8) & ((UINT64_C(1) << STRAINER_STEP) - 1);
        if (!starts)
            continue;

        uint64_t breaks =
            block_equals(block, '.') | block_equals(block, '\n') | block_equals(block, '\r');
        uint64_t grams = runs_of_4(~(backslashes | percents | escapes.tails | breaks));
        starts = sift_by_grams(strainer, block, starts, grams);
        starts &= (UINT64_C(2) << size_min(text.size - strainer->reach - at, STRAINER_STEP)) - 1;
        if (starts) {
            *from = at;
            return starts;
        }
    }
    return 0;
}
