/* The messages that the proxy makes itself, in shapes that every revision's clients accept. */
#pragma once

#include "proxy/gate/methods.h"
#include "proxy/gate/reason.h"

/* `id` is JSON text, or empty where there is none to give. `method` may be NULL. */
void reply_refusal(struct buffer *out, struct span id, const struct method *method,
                   enum reason reason);

/* The same for a request whose real reply was refused. */
void reply_in_place(struct buffer *out, struct span id, enum reason reason);

void reply_cancellation(struct buffer *out, struct span id, enum reason reason);
