/* Writes a redacted copy of a trace: the same records with the same numbers, in a new chain. */
#pragma once

#include "common/sign/key.h"
#include "common/trace/format.h"
#include "replay/redact/censor.h"

struct redaction {
    /* Set these, and zero the rest. */
    const char *source;
    const char *output;
    struct censor *censor;
    const struct secret_key *key; /* May be NULL. */

    struct digest source_digest;
    uint64_t source_frames;
    int64_t source_records;
    int64_t journal_records;
    bool closed;

    struct digest digest;
    int64_t changed_records;
};

/* On failure, no copy is left. */
bool redaction_run(struct redaction *redaction, struct error *err);
