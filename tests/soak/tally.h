/* A count and a digest of a stream's lines. Each party to the soak keeps its own. */
#pragma once

#include "common/span.h"

#include <inttypes.h>
#include <stdio.h>

/* The server opens paths that start so, and asks for names that end so. */
#define SOAK_PATH "/nowhere/"
#define SOAK_DOMAIN ".soak.test"

struct tally {
    uint64_t lines;
    uint64_t bytes;
    uint64_t hash;
};

/* FNV-1a. It depends on the order of the bytes, and not on how they are cut into pieces. */
static inline void tally_add(struct tally *tally, struct span bytes)
{
    uint64_t hash = tally->hash, lines = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        hash = (hash ^ (uint8_t)bytes.data[i]) * 0x100000001b3;
        lines += bytes.data[i] == '\n';
    }
    *tally = (struct tally){ tally->lines + lines, tally->bytes + bytes.size, hash };
}

static inline void tally_add_line(struct tally *tally, struct span line)
{
    tally_add(tally, line);
    tally_add(tally, span_of("\n"));
}

static inline void tally_print(FILE *out, const char *name, const struct tally *tally)
{
    fprintf(out, "{\"tally\":\"%s\",\"lines\":%" PRIu64 ",\"bytes\":%" PRIu64, name, tally->lines,
            tally->bytes);
    fprintf(out, ",\"hash\":\"%" PRIx64 "\"}\n", tally->hash);
}
