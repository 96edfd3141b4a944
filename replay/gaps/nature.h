/* What a tool does to its server's state, and what an answer says, as far as can be told. */
#pragma once

#include "replay/oracle/subject.h"

/* In the order in which it is best to try tools that nothing is known of. */
enum nature {
    NATURE_READS,
    NATURE_UNKNOWN,
    NATURE_CREATES,
    NATURE_CHANGES,
    NATURE_REMOVES,
    NATURE_COUNT,
};

/* From its annotations, and then from the verbs in its name. */
enum nature nature_of(struct span name, const struct json *definition);

/* Whether a call has succeeded and, by its tool's nature or its effects, changed the state. */
bool nature_has_written(enum nature nature, const struct subject *call);

/* How well a later call's arguments and answer bear on a write. 0 for not at all. */
size_t nature_relevance(enum nature nature, const struct subject *write,
                        const struct subject *read);

/* Whether a member of an answer only says that the call worked, or did not. */
bool member_is_success_flag(const struct json *key);

/* Whether a call ended in an error, or in an answer that owns up to one. A crash is no refusal. */
bool call_was_refused(const struct subject *call);

static inline bool call_has_succeeded(const struct subject *call)
{
    return call->outcome == OUTCOME_OK && !call_was_refused(call);
}

/* By the server itself, with a result or an error. */
static inline bool call_was_answered(const struct subject *call)
{
    return call->outcome <= OUTCOME_ERROR && !call->server_ended;
}
