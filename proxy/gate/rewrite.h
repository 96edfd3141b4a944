/*
 * The few changes that the proxy makes to a message. Each is a splice, so every other byte goes
 * out as it came in: number text, key order and unknown fields.
 */
#pragma once

#include "proxy/gate/gate.h"

struct splice {
    struct span old;
    struct span replacement;
};

/* A zeroed one changes nothing. */
struct rewrite {
    enum reason reason; /* Of the first change. */
    struct splice *splices;
    size_t count;
    struct buffer out;
};

/* Takes out of a reply's list the items that the gate does not show. */
void rewrite_list(struct rewrite *rewrite, const struct gate *gate, enum side asker,
                  const struct method *method, const struct message *reply);

/* Takes out of a client's message the features that the server may not use. */
void rewrite_capabilities(struct rewrite *rewrite, const struct gate *gate,
                          const struct method *method, const struct message *message);

/* `replacement` is JSON text, and must last until rewrite_apply. */
void rewrite_id(struct rewrite *rewrite, const struct json *id, struct span replacement);

/* The bytes to send, with carriage returns blanked. They are the same span if nothing changed. */
struct span rewrite_apply(struct rewrite *rewrite, struct span bytes);

void rewrite_free(struct rewrite *rewrite);
