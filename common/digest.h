/* BLAKE2b-256, the one hash of traces, targets and rulesets. */
#pragma once

#include "common/error.h"
#include "common/span.h"

#define DIGEST_SIZE 32
#define DIGEST_PREFIX "blake2b256:"

struct digest {
    unsigned char bytes[DIGEST_SIZE];
};

struct digest_text {
    char hex[2 * DIGEST_SIZE + 1];
    char named[sizeof(DIGEST_PREFIX) + 2 * (size_t)DIGEST_SIZE]; /* The prefix, then the hex. */
};

/* Selects the fastest code for this processor, and readies random numbers. `main` calls it. */
bool digest_setup(struct error *err);

struct digest digest_of(struct span bytes);

/* The digest of `previous` followed by `bytes`. */
struct digest digest_chain(const struct digest *previous, struct span bytes);

static inline bool digest_equals(const struct digest *a, const struct digest *b)
{
    return memcmp(a->bytes, b->bytes, DIGEST_SIZE) == 0;
}

bool digest_file(const char *path, struct digest *digest, struct error *err);

struct digest_text digest_format(const struct digest *digest);

/* Reads what digest_format gives as `named`. */
bool digest_parse(struct span text, struct digest *digest);
