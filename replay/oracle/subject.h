/* A call as oracles see it: a JSON value for each field, or the reason why it is not known. */
#pragma once

#include "replay/calls/call.h"

#define SUBJECT_FIELD_COUNT ((size_t)8)
#define SUBJECT_MASKED "the value was masked or redacted"

struct subject_field {
    const struct json *value; /* NULL where the call has no such thing. */
    const char *unknown;      /* Set where the trace cannot say. */
    struct list masked;       /* Pointers to the parts of the value that are not as they were. */
    struct buffer text;
    struct json_reader reader;
};

/* A zeroed one stands for a call that the trace does not hold. */
struct subject {
    bool present;
    const char *unsure; /* Set where masking leaves it open which call this is. */
    int64_t seq;
    enum outcome outcome;
    struct subject_field fields[SUBJECT_FIELD_COUNT];
};

/* What the trace as a whole can vouch for. */
struct coverage {
    bool effects; /* It was recorded with a tracer. */
    bool decoys;  /* With decoys, so that their opens were recorded. */
    bool probes;
    bool results; /* With a tracer that knows what the kernel answered. */
    bool whole;   /* It has been read to its `end`. */
};

const char *subject_field_name(size_t field);

/* Keeps a copy of the fields whose bits are set in `wanted`. A subject may be used again. */
void subject_capture(struct subject *subject, const struct call *call, unsigned wanted,
                     struct coverage coverage);

/*
 * Whether masking bears on the value at a pointer. With `members`, an object, only those members
 * count: of the value itself, or of each element if it is a list.
 */
bool subject_is_masked(const struct subject_field *field, struct span pointer,
                       const struct json *members);

void subject_free(struct subject *subject);
