/* The sweeps in the instructions that every processor of its kind has. */
#define LANES 16

#include "common/sweep/all.h"
#include "common/vector.h"

static inline uint64_t block_bits(const lane_flags parts[BLOCK_PARTS])
{
    return vector_block_bits(parts);
}

#if defined(__SSE2__)

/* SSE2 has no instruction for this. */
static inline lane_bytes lanes_look_up(const unsigned char table[16], lane_bytes indexes)
{
    lane_bytes entries = { 0 };
#pragma GCC unroll 16
    for (unsigned char i = 0; i < 16; i++)
        entries |= (lane_bytes)(indexes == i) & table[i];
    return entries;
}

const struct sweeps sweeps_baseline = SWEEPS("SSE2");

#else

static inline lane_bytes lanes_look_up(const unsigned char table[16], lane_bytes indexes)
{
    return (lane_bytes)vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)indexes);
}

const struct sweeps sweeps_baseline = SWEEPS("NEON");

#endif
