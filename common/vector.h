/* Sixteen bytes at a time: SSE2 on x86-64 and NEON on aarch64, from one source. */
#pragma once

#include "common/span.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#else
#error "bellglass supports x86-64 and aarch64"
#endif

#define VECTOR_SIZE ((size_t)16)
#define VECTOR_BLOCK ((size_t)64) /* As many bytes as a word has bits. */

typedef unsigned char vector_bytes __attribute__((vector_size(16)));

/* What a comparison gives: each lane is all ones or all zeros. */
typedef signed char vector_flags __attribute__((vector_size(16)));

static inline vector_bytes vector_load(const char *data)
{
    vector_bytes bytes;
    memcpy(&bytes, data, sizeof(bytes));
    return bytes;
}

static inline void vector_store(char *data, vector_bytes bytes)
{
    memcpy(data, &bytes, sizeof(bytes));
}

/* The index of the first lane that is set, or VECTOR_SIZE. */
static inline size_t vector_first(vector_flags flags)
{
#if defined(__SSE2__)
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)flags) | 1U << VECTOR_SIZE);
#else
    /* Narrowing leaves four bits for each lane. */
    uint64_t nibbles = vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)flags, 4), 0);
    return nibbles ? (size_t)__builtin_ctzll(nibbles) / 4 : VECTOR_SIZE;
#endif
}

static inline bool vector_any(vector_flags flags)
{
#if defined(__SSE2__)
    return _mm_movemask_epi8((__m128i)flags) != 0;
#else
    return vector_first(flags) < VECTOR_SIZE;
#endif
}

/* A bit for each lane of a block's vectors. */
static inline uint64_t vector_block_bits(const vector_flags parts[VECTOR_BLOCK / VECTOR_SIZE])
{
#if defined(__SSE2__)
    return (uint64_t)(uint32_t)_mm_movemask_epi8((__m128i)parts[0])
        | (uint64_t)(uint32_t)_mm_movemask_epi8((__m128i)parts[1]) << 16
        | (uint64_t)(uint32_t)_mm_movemask_epi8((__m128i)parts[2]) << 32
        | (uint64_t)(uint32_t)_mm_movemask_epi8((__m128i)parts[3]) << 48;
#else
    /* Gives each lane its bit, and adds neighbours until eight lanes are one byte. */
    const uint8x16_t bit = { 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128 };
    uint8x16_t sums = vpaddq_u8(vpaddq_u8((uint8x16_t)parts[0] & bit, (uint8x16_t)parts[1] & bit),
                                vpaddq_u8((uint8x16_t)parts[2] & bit, (uint8x16_t)parts[3] & bit));
    return vgetq_lane_u64((uint64x2_t)vpaddq_u8(sums, sums), 0);
#endif
}
