/*
 * Which of an audit's tools were exercised. Each of its traces notes its share on its card, and
 * the shares of the traces that have one AUDIT_LABEL are joined.
 */
#pragma once

#include "replay/score/card.h"

struct census {
    size_t audits;
    size_t tools;
    size_t exercised;
    size_t barren;    /* Audits that were to call tools, and exercised none. */
    size_t cut_short; /* Traces that were interrupted, or list more tools than are kept. */
};

/* Whether a trace can be read, and has this label. */
bool census_has_label(const char *path, const char *label);

/* Writes a card's member `audit`, if the trace is of one. */
bool census_put(struct json_writer *writer, const char *path, struct error *err);

/* `missed`, unless it is NULL, gets each tool that was not exercised: {name, state, reason}. */
struct census census_join(const struct card *cards, size_t count,
                          void (*missed)(void *context, const struct json *tool), void *context);
