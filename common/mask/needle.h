/* Matches one form of a secret, a needle, at one place in a text, through escapes and breaks. */
#pragma once

#include "common/mask/mask.h"

/* Text that stops after this much of a secret, and at least half, has been cut from it. */
#define NEEDLE_CUT_MIN ((size_t)16)

#define NEEDLE_WHOLE SIZE_MAX

struct radix {
    const char *digits;
    size_t bits;  /* In a digit. */
    size_t group; /* The fewest bytes that make whole digits. */
};

struct needle {
    struct needle *next;
    char *name;
    char *bytes;
    size_t size;
    const struct radix *radix; /* NULL for the text itself. Digits are in lower case. */
};

/* One byte for all that may stand for each other: in a host name, a form, or base64 for URLs. */
static inline unsigned char needle_fold(char byte)
{
    if (byte >= 'A' && byte <= 'Z')
        return (unsigned char)(byte - 'A' + 'a');
    return (unsigned char)(byte == ' ' || byte == '-' ? '+' : byte == '_' ? '/' : byte);
}

/*
 * Gives the longest match that starts at `at`, among needles chained by their first folded byte.
 * Only the first `enough` bytes of a needle count. `undecided` is set if more text could change it.
 */
bool needles_match(struct needle *const needles[256], struct span text, size_t at, size_t enough,
                   struct mask_hit *hit, bool *undecided);
