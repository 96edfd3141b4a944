/* The sweep that checks a JSON string and finds its end. Its scalar twin is json_scan_string. */
#pragma once

#include "common/sweep/block.h"

#define UNIT_ESCAPE_SIZE (sizeof("\\uXXXX") - 1)

#define EVEN_BITS UINT64_C(0x5555555555555555)

/* Where a block's \uXXXX escapes are. The next block needs them, for those that cross into it. */
struct units {
    uint64_t letters; /* The u of each. */
    uint64_t ds;      /* Its first digit, if that is a d. */
    uint64_t highs;   /* Its second digit, if it is the first half of a surrogate pair. */
};

/*
 * The bytes that a backslash escapes. In a run of backslashes, the first and every other one
 * after it does. `carry` is 1 when the first byte of a block is escaped.
 */
static inline uint64_t escaped_bytes(uint64_t backslashes, uint64_t *carry)
{
    backslashes &= ~*carry;
    uint64_t run_starts = backslashes & ~(backslashes << 1);
    /* Adding its first bit clears a run. */
    uint64_t odd_runs = backslashes & (backslashes + (run_starts & EVEN_BITS));
    uint64_t escaping = backslashes & (odd_runs ^ EVEN_BITS);
    uint64_t escaped = escaping << 1 | *carry;
    *carry = escaping >> (VECTOR_BLOCK - 1);
    return escaped;
}

/* What may follow a backslash, each under its low four bits. That leaves out ", b and u. */
static inline lane_flags is_usual_escape(lane_bytes byte)
{
    static const unsigned char usual[16] = {
        ['n' % 16] = 'n', ['t' % 16] = 't', ['r' % 16] = 'r',
        ['f' % 16] = 'f', ['/' % 16] = '/', ['\\' % 16] = '\\',
    };
    return (lane_flags)(lanes_look_up(usual, byte & 15) == byte);
}

/* Returns the bytes that should be hexadecimal digits and are not. `units` moves on a block. */
static inline uint64_t check_units(const char *block, uint64_t letters, struct units *units,
                                   bool *lone_surrogate)
{
    uint64_t wanted = 0;
#pragma GCC unroll 4
    for (unsigned distance = 1; distance <= 4; distance++)
        wanted |= bits_later(letters, units->letters, distance);
    uint64_t a_to_f = BLOCK_WHERE(block, (lane_bytes)((byte | 0x20) - 'a') <= 'f' - 'a');
    uint64_t c_to_f = BLOCK_WHERE(block, (byte | 0x20) >= 'c');
    uint64_t ds = bits_later(letters, units->letters, 1) & BLOCK_WHERE(block, (byte | 0x20) == 'd');
    uint64_t halves = bits_later(ds, units->ds, 1) & BLOCK_WHERE(block, byte >= '8');
    uint64_t highs = halves & ~c_to_f;
    *lone_surrogate |= bits_later(highs, units->highs, UNIT_ESCAPE_SIZE) != (halves & c_to_f);

    /* Only the last few bits reach the next block. Without any, it may skip all this. */
    const uint64_t last = ~(UINT64_MAX >> UNIT_ESCAPE_SIZE);
    *units = (struct units){ letters & last, ds & last, highs & last };
    return wanted & ~(a_to_f | block_between(block, '0', '9'));
}

static const char *sweep_close_string(struct span text, bool *lone_surrogate)
{
    char room[VECTOR_BLOCK];
    uint64_t carry = 0;
    struct units units = { 0 };
    bool lone = false;
    for (size_t at = 0; at < text.size; at += VECTOR_BLOCK) {
        const char *block = block_at(text, at, room);
        uint64_t quotes = block_equals(block, '"');
        uint64_t escaped = escaped_bytes(block_equals(block, '\\'), &carry);
        uint64_t closing = quotes & ~escaped;
        uint64_t inside = bits_through_first(closing);

        uint64_t others = escaped & inside & ~(quotes | BLOCK_WHERE(block, is_usual_escape(byte)));
        uint64_t flaws = BLOCK_WHERE(block, byte < ' ');
        if (others | units.letters | units.highs) {
            uint64_t letters = others & block_equals(block, 'u');
            flaws |= others & ~(letters | block_equals(block, 'b'));
            flaws |= check_units(block, letters, &units, &lone);
        }
        if (flaws & inside)
            return NULL;
        if (closing) {
            *lone_surrogate |= lone || units.highs;
            return text.data + at + __builtin_ctzll(closing);
        }
    }
    return NULL;
}
