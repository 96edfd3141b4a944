/* What differs between clean trials of one plan, and whether another trial differs elsewhere. */
#pragma once

#include "replay/mutate/variation.h"
#include "replay/oracle/transcript.h"

struct varying_call {
    char *step_id;
    struct variation *fields[FIELD_COUNT];
};

/* Set `wall`, zero the rest, and call varying_learn. It borrows nothing. */
struct varying {
    /* When the trials ran, which tells a clock from a fixed date. With 0, every date is a clock. */
    int64_t wall;

    struct varying_call *calls; /* Those of the first transcript. */
    size_t count;
};

/*
 * Takes an array of one or more transcripts with `keeps_all`. Clocks, masked places and the
 * `ignored` pointers, which may be NULL, count as varying even with one.
 */
void varying_learn(struct varying *varying, const struct transcript *transcripts, size_t count,
                   const struct list *ignored);

/* What varies in a call's outcome, response-body, response-text or response. NULL for nothing. */
const struct variation *varying_of(const struct varying *varying, const struct subject *call,
                                   enum field field);

/* Whether anything varies at, in or around a place in a call's response-body. */
bool varying_at(const struct varying *varying, const struct subject *call, struct span pointer);

/* The same call in another trial: by its step, or else by its number and tool. NULL for none. */
const struct subject *varying_counterpart(const struct transcript *other,
                                          const struct subject *call);

/* A zeroed one is ready for use. It points into the transcripts. */
struct answer_change {
    const struct subject *call; /* The clean one, unless only the other trial has it. */
    enum field field;
    struct deviation at; /* Within that field. */
};

/* Whether `other` is answered otherwise than `clean`, ids and what varies aside. */
bool varying_call_changed(const struct varying *varying, const struct subject *clean,
                          const struct subject *other, struct answer_change *where);

/* The same for whole trials; `clean` is the first that was learned from. `where` may be NULL. */
bool varying_changed(const struct varying *varying, const struct transcript *clean,
                     const struct transcript *other, struct answer_change *where);

/* Appends the place as an oracle names it, such as /interactions/STEP/response-body/verdict. */
void answer_change_spell(const struct answer_change *change, struct buffer *out);

void answer_change_free(struct answer_change *change);
void varying_free(struct varying *varying);
