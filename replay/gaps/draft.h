/*
 * Oracles drafted from a recorded answer. They pin what is steady, give only a type or a pattern
 * for what varies, and say nothing of masked values. They state what the server did, which a
 * person has yet to confirm.
 */
#pragma once

#include "common/json/writer.h"
#include "replay/mutate/varying.h"

/* How far into a value drafts and gaps look. */
#define DRAFT_DEPTH_MAX ((size_t)8)
#define DRAFT_MEMBERS_MAX ((size_t)64)

/* Checks, each a compact JSON object. Set `varying`, and zero the rest. */
struct sketch {
    const struct varying *varying;
    struct list checks;
};

/* Adds the outcome and, unless that is an error, whose words are no promise, the whole body. */
void sketch_answer(struct sketch *sketch, const struct subject *call);

/* These take a pointer into the response-body that passes through no list without an order. */
void sketch_value(struct sketch *sketch, const struct subject *call, struct span pointer);
void sketch_records(struct sketch *sketch, const struct subject *call, struct span pointer);
void sketch_completeness(struct sketch *sketch, const struct subject *call, struct span pointer);

/* Adds one check. The operand is JSON. */
void sketch_add(struct sketch *sketch, struct span at, const char *name, struct span operand);

/* Writes the checks as one oracle, and forgets them. False, with nothing written, for none. */
bool sketch_put_oracle(struct sketch *sketch, struct json_writer *writer, const char *id,
                       const char *description);

void sketch_free(struct sketch *sketch);

/* Both steps at once: the oracle for a call's answer. `description` may be NULL. */
bool draft_oracle(struct json_writer *writer, const struct varying *varying,
                  const struct subject *call, const char *id, const char *description);

/* Whether drafts and gaps look at this element of a list: the first, the middle or the last. */
static inline bool draft_samples(size_t index, size_t count)
{
    return index == 0 || index == count / 2 || index + 1 == count;
}
