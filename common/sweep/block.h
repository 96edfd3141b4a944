/*
 * A block is 64 bytes of text, and what is known of it is a word with a bit for each byte.
 * The file that includes this one sets LANES, and defines the functions declared here.
 */
#pragma once

#include "common/vector.h"

#define BLOCK_PARTS (VECTOR_BLOCK / LANES)

typedef unsigned char lane_bytes __attribute__((vector_size(LANES)));

/* What a comparison gives: each lane is all ones or all zeros. */
typedef signed char lane_flags __attribute__((vector_size(LANES)));

static inline uint64_t block_bits(const lane_flags parts[BLOCK_PARTS]);

/* The table's entry for each index, which is under 16. */
static inline lane_bytes lanes_look_up(const unsigned char table[16], lane_bytes indexes);

static inline lane_bytes lanes_load(const char *data)
{
    lane_bytes bytes;
    memcpy(&bytes, data, sizeof(bytes));
    return bytes;
}

/* The bits of a block at which `test` holds. It may use `byte`, and `here` for the address. */
#define BLOCK_WHERE(block, test)                                                                   \
    __extension__({                                                                                \
        lane_flags parts[BLOCK_PARTS];                                                             \
        _Pragma("GCC unroll 4") for (size_t part = 0; part < BLOCK_PARTS; part++)                  \
        {                                                                                          \
            const char *here = (block) + part * LANES;                                             \
            lane_bytes byte = lanes_load(here);                                                    \
            parts[part] = (lane_flags)(test);                                                      \
        }                                                                                          \
        block_bits(parts);                                                                         \
    })

static inline uint64_t block_equals(const char *block, unsigned char wanted)
{
    return BLOCK_WHERE(block, byte == wanted);
}

static inline uint64_t block_between(const char *block, unsigned char least, unsigned char most)
{
    return BLOCK_WHERE(block, (lane_bytes)(byte - least) <= (unsigned char)(most - least));
}

/* The block at an offset in the text. One that overhangs is copied to `room`, with NULs after. */
static inline const char *block_at(struct span text, size_t at, char room[VECTOR_BLOCK])
{
    if (__builtin_expect(text.size - at >= VECTOR_BLOCK, true))
        return text.data + at;
    memset(room, 0, VECTOR_BLOCK);
    return memcpy(room, text.data + at, text.size - at);
}

/* The bits up to the lowest that is set, and that one. All of them if none is. */
static inline uint64_t bits_through_first(uint64_t bits)
{
    return bits ^ (bits - 1);
}

/* Moves bits to later bytes, and brings in those from the end of the block before. */
static inline uint64_t bits_later(uint64_t bits, uint64_t before, unsigned distance)
{
    return bits << distance | before >> (VECTOR_BLOCK - distance);
}
