/* Plays the client's side of a script's tool calls to a server, one call at a time. */
#pragma once

#include "common/list.h"
#include "replay/script/recap.h"

/* What became of a recorded call: one of these, or the id under which it was sent. */
enum {
    SENDING_DENIED = -1,
    SENDING_MASKED = -2,
    SENDING_NO_ID = -3,
};

/* `arguments` follow `bellglass run`. Fills `sendings`, which has a place for each call. */
bool perform_calls(const struct script *script, const struct recap *recorded,
                   const struct list *arguments, int64_t *sendings, struct error *err);
