/*
 * Finds known values in text, however a program is likely to have encoded them: plain, escaped for
 * JSON or a URL, once or several times over, or inside base64, base32 or hex; in any letter case,
 * and split over a host name's labels. A server can always invent another encoding.
 */
#pragma once

#include "common/mask/mask.h"
#include "common/sweep/strainer.h"

/* A shorter value would match ordinary text. */
#define SECRET_SIZE_MIN ((size_t)8)

/* A zeroed one finds nothing. */
struct secrets {
    struct needle *needles[256]; /* Chained by their first byte. */
    size_t count;
    uint64_t pairs[256][256 / 64]; /* A bit for the first two bytes that a match can have. */
    struct strainer strainer;
};

/* Passes over a value that is too short. */
void secrets_add(struct secrets *secrets, const char *name, struct span value);

/* A masker's `find`. */
bool secrets_find(void *secrets, struct span text, size_t from, struct mask_hit *hit);

/* A masker's `may_find`. */
bool secrets_may_find(void *secrets, struct span source);

static inline struct masker secrets_masker(struct secrets *secrets)
{
    return (
        struct masker){ .context = secrets, .find = secrets_find, .may_find = secrets_may_find };
}

/* How much of a stream's text can be masked now. The rest may be the start of a secret. */
size_t secrets_settled(const struct secrets *secrets, struct span text);

void secrets_free(struct secrets *secrets);
