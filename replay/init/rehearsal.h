/* Tries a drafted plan just as `eval` will, and drafts its oracles from what two trials agree on.
 */
#pragma once

#include "replay/init/destination.h"

/*
 * Writes the document, whose plan is `plan`, to do so. A step that hangs or ends the server leaves
 * the plan, and the rest is tried again. Once `*trusted` is set, the trials need --trust.
 */
bool init_rehearse(struct destination *destination, const struct init_document *document,
                   struct init_plan *plan, bool *trusted, struct error *err);

/* Whether an evaluation would lose a grant, or not load, without --trust. */
bool init_needs_trust(const char *evaluation, const struct policy *policy);
