/* jansson, as a second opinion. Its header clashes with ours, so only this module includes it. */
#pragma once

#include "common/buffer.h"

enum twin_verdict {
    TWIN_ACCEPTS,
    TWIN_REFUSES,
    TWIN_ABSTAINS, /* It met valid JSON that it cannot hold: a huge number, or a NUL in a key. */
};

enum twin_verdict twin_judge(struct span text);

/* Whether it reads both texts, and as the same value. */
bool twin_same(struct span a, struct span b);

/* Appends a text that it accepts in its own spelling: ASCII, sorted keys and 15 digits. */
void twin_rewrite(struct span text, struct buffer *out);
