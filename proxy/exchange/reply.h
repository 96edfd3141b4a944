/* The messages that the proxy makes itself, in shapes that every revision's clients accept. */
#pragma once

#include "common/schema/schema.h"
#include "proxy/gate/methods.h"
#include "proxy/gate/reason.h"

/* `id` is JSON text, or empty where there is none to give. `method` may be NULL. */
void reply_refusal(struct buffer *out, struct span id, const struct method *method,
                   enum reason reason);

void reply_bad_arguments(struct buffer *out, struct span id, const struct schema_failure *failure);

/* The same for a request whose real reply was refused. */
void reply_in_place(struct buffer *out, struct span id, enum reason reason);

void reply_cancellation(struct buffer *out, struct span id, enum reason reason);

/* Says that a task has passed its bound. `created` may be NULL. */
void reply_task_failure(struct buffer *out, struct span task, const char *created);

void reply_own_request(struct buffer *out, struct span id, const char *method, struct span params);
