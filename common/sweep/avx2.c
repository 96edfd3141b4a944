/* The sweeps in AVX2. */
#include "common/sweep/sweep.h"
#include "common/sweep/target.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define LANES 32

TARGET_BEGIN("avx2,bmi,bmi2,lzcnt")

#include "common/sweep/all.h"

static inline uint64_t block_bits(const lane_flags parts[BLOCK_PARTS])
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)parts[0])
        | (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)parts[1]) << 32;
}

static inline lane_bytes lanes_look_up(const unsigned char table[16], lane_bytes indexes)
{
    __m256i repeated = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    return (lane_bytes)_mm256_shuffle_epi8(repeated, (__m256i)indexes);
}

TARGET_END

const struct sweeps sweeps_avx2 = SWEEPS("AVX2");

#endif
