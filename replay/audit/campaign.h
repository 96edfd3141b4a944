/* The course of an audit: which calls are made, in which order, and when to give up on a tool. */
#pragma once

#include "replay/audit/consent.h"
#include "replay/audit/inputs.h"
#include "replay/audit/visit.h"

#include <signal.h>

struct candidate;

/* Set the first group, and zero the rest. */
struct campaign {
    struct visit *visit;
    struct consent *consent;
    struct supply *supply;
    bool lists_only;
    bool shows_progress;
    int64_t idle_ms;
    const volatile sig_atomic_t *stop; /* Once this is set, nothing more is sent. */

    /* What the traces do not say. */
    size_t resources;
    size_t prompts;
    size_t answers[CONSENT_WITHHELD + 1];
    struct list notes; /* Sentences, safe to show. */

    struct candidate *tools;
    size_t tool_count;
    size_t tool_bytes;
    bool given_up; /* The server is not started again. */
};

/* Leaves the server stopped. False only where its first start fails. */
bool campaign_run(struct campaign *campaign, struct error *err);

void campaign_free(struct campaign *campaign);
