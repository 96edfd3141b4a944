/* The sweep that checks UTF-8. Its scalar twin is utf8_valid_prefix. */
#pragma once

#include "common/sweep/block.h"

/* A byte's validity depends on at most this many bytes before it. */
#define UTF8_LOOK_BACK ((size_t)3)

/* The ways in which a continuation byte can be wrong for the lead byte before it. */
enum {
    OVERLONG_2 = 1,  /* C0 or C1, then any. */
    OVERLONG_3 = 2,  /* E0, then 8x or 9x. */
    OVERLONG_4 = 4,  /* F0, then 8x. */
    SURROGATE = 8,   /* ED, then Ax or Bx. */
    TOO_HIGH = 16,   /* F4, then 9x, Ax or Bx. */
    NOT_A_LEAD = 32, /* F5 to FF, then any. */
};

/* A pair is wrong in the ways that all three of these hexadecimal digits allow. */
static const unsigned char wrong_by_lead_high[16] = {
    [0xC] = OVERLONG_2,
    [0xE] = OVERLONG_3 | SURROGATE,
    [0xF] = OVERLONG_4 | TOO_HIGH | NOT_A_LEAD,
};
static const unsigned char wrong_by_lead_low[16] = {
    [0x0] = OVERLONG_2 | OVERLONG_3 | OVERLONG_4,
    [0x1] = OVERLONG_2,
    [0x4] = TOO_HIGH,
    [0x5 ... 0xC] = NOT_A_LEAD,
    [0xD] = NOT_A_LEAD | SURROGATE,
    [0xE ... 0xF] = NOT_A_LEAD,
};
static const unsigned char wrong_by_next_high[16] = {
    [0x8] = OVERLONG_2 | NOT_A_LEAD | OVERLONG_3 | OVERLONG_4,
    [0x9] = OVERLONG_2 | NOT_A_LEAD | OVERLONG_3 | TOO_HIGH,
    [0xA ... 0xB] = OVERLONG_2 | NOT_A_LEAD | SURROGATE | TOO_HIGH,
};

/* Marks each byte that cannot follow the three bytes before it. */
static inline lane_flags utf8_lane_flaws(lane_bytes byte, const char *here)
{
    lane_bytes back1 = lanes_load(here - 1);
    lane_bytes back2 = lanes_load(here - 2);
    lane_bytes back3 = lanes_load(here - 3);

    lane_bytes wrong = lanes_look_up(wrong_by_lead_high, back1 >> 4)
        & lanes_look_up(wrong_by_lead_low, back1 & 15)
        & lanes_look_up(wrong_by_next_high, byte >> 4);

    /* A continuation byte stands exactly where a lead byte calls for one. */
    lane_flags called_for = (lane_flags)((back1 >= 0xC0) | (back2 >= 0xE0) | (back3 >= 0xF0));
    return (called_for ^ (lane_flags)((byte & 0xC0) == 0x80)) | (lane_flags)(wrong != 0);
}

static inline uint64_t utf8_flaws(const char *block)
{
    if (!BLOCK_WHERE(block, (lane_flags)(byte | lanes_load(here - UTF8_LOOK_BACK)) < 0))
        return 0;
    return BLOCK_WHERE(block, utf8_lane_flaws(byte, here));
}

/* The same for a block that overhangs the text, as if NULs lay around it. */
static uint64_t utf8_edge_flaws(struct span text, size_t at)
{
    char padded[UTF8_LOOK_BACK + VECTOR_BLOCK] = "";
    size_t before = size_min(at, UTF8_LOOK_BACK);
    struct span part = span_head(span_skip(text, at - before), before + VECTOR_BLOCK);
    if (part.size > 0)
        memcpy(padded + UTF8_LOOK_BACK - before, part.data, part.size);
    return utf8_flaws(padded + UTF8_LOOK_BACK);
}

static bool sweep_is_utf8(struct span text)
{
    uint64_t flaws = utf8_edge_flaws(text, 0);
    size_t at = VECTOR_BLOCK;
    for (; at + VECTOR_BLOCK <= text.size; at += VECTOR_BLOCK)
        flaws |= utf8_flaws(text.data + at);
    if (at <= text.size)
        flaws |= utf8_edge_flaws(text, at);
    return flaws == 0;
}
