/* The part of evaluation.json that decides a verdict: its plan and its oracles. */
#pragma once

#include "common/digest.h"
#include "replay/oracle/check.h"

struct oracle {
    const struct json *source;
    char *id;
    char *tool; /* A `*` pattern; NULL for an oracle over the whole trace. */
    struct check check;
};

/* A zeroed one has no oracles. */
struct evaluation {
    struct config config;
    struct steps steps;
    struct oracle *oracles;
    size_t oracle_count;
};

/* `place` is a folder with evaluation.json, or the file. False where it has defects. */
bool evaluation_load(struct evaluation *evaluation, const char *place, struct defects *defects,
                     struct error *err);
void evaluation_free(struct evaluation *evaluation);

/* The digest of all that decides a verdict, whatever its layout and spelling. */
struct digest evaluation_digest(const struct evaluation *evaluation);
