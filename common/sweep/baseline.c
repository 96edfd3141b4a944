/* The sweeps in the instructions that every processor of its kind has. */
#define LANES 16

#include "common/sweep/all.h"
#include "common/vector.h"

#if defined(__SSE2__)

static inline uint64_t part_bits(lane_flags part)
{
    return (uint32_t)_mm_movemask_epi8((__m128i)part);
}

static inline uint64_t block_bits(const lane_flags parts[BLOCK_PARTS])
{
    return part_bits(parts[0]) | part_bits(parts[1]) << 16 | part_bits(parts[2]) << 32
        | part_bits(parts[3]) << 48;
}

/* SSE2 has no instruction for this. */
static inline lane_bytes lanes_look_up(const unsigned char table[16], lane_bytes indexes)
{
    lane_bytes entries = { 0 };
    _Pragma("GCC unroll 16") for (unsigned char i = 0; i < 16; i++) entries |=
        (lane_bytes)(indexes == i) & table[i];
    return entries;
}

const struct sweeps sweeps_baseline = SWEEPS("SSE2");

#else

/* Gives each lane its bit, and adds neighbours until eight lanes are one byte. */
static inline uint64_t block_bits(const lane_flags parts[BLOCK_PARTS])
{
    const uint8x16_t bit = { 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128 };
    uint8x16_t sums = vpaddq_u8(vpaddq_u8((uint8x16_t)parts[0] & bit, (uint8x16_t)parts[1] & bit),
                                vpaddq_u8((uint8x16_t)parts[2] & bit, (uint8x16_t)parts[3] & bit));
    return vgetq_lane_u64((uint64x2_t)vpaddq_u8(sums, sums), 0);
}

static inline lane_bytes lanes_look_up(const unsigned char table[16], lane_bytes indexes)
{
    return (lane_bytes)vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)indexes);
}

const struct sweeps sweeps_baseline = SWEEPS("NEON");

#endif
