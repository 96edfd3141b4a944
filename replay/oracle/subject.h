/* A call as oracles see it: a JSON value for each field, or the reason why it is not known. */
#pragma once

#include "replay/calls/call.h"

#define SUBJECT_MASKED "the value was masked or redacted"
#define SUBJECT_UNSURE "masking or redaction hides which call is meant"

enum field {
    FIELD_TOOL,
    FIELD_INPUTS,
    FIELD_OUTCOME,
    FIELD_ELAPSED,
    FIELD_EFFECTS,
    FIELD_BODY,
    FIELD_TEXT,
    FIELD_RESPONSE,
    FIELD_COUNT, /* Also stands for none. */
};

#define FIELDS_ALL ((1U << FIELD_COUNT) - 1)

struct subject_field {
    const struct json *value; /* NULL where the call has no such thing. */
    const char *unknown;      /* Set where the trace cannot say. */
    struct list masked;       /* Pointers to the parts of the value that are not as they were. */
    struct buffer text;
    struct json_reader reader;
};

/* What a trace as a whole can vouch for. */
struct coverage {
    bool effects; /* It was recorded with a tracer. */
    bool decoys;  /* With decoys, so that their opens were recorded. */
    bool probes;
    bool results; /* With a tracer that knows what the kernel answered. */
    bool whole;   /* It has been read to its `end`. */
};

struct subject {
    int64_t seq;
    enum outcome outcome;
    int64_t elapsed_ns; /* Negative where no end was seen. */
    bool server_ended;  /* Before it answered. */
    struct buffer tool;
    bool tool_masked;
    struct coverage coverage;
    struct subject_field fields[FIELD_COUNT];

    /* Its place in a transcript. */
    size_t trace;
    size_t number;
    const char *step_id; /* NULL where it is no step's. */
};

const char *subject_field_name(enum field field);

/* FIELD_COUNT where no field has that name. */
enum field subject_field_named(struct span name);

static inline const struct json *subject_value(const struct subject *subject, enum field field)
{
    return subject->fields[field].value;
}

/* Appends the pointer to a field of a call, or with FIELD_COUNT to the call as a whole. */
void subject_append_pointer(struct buffer *out, const struct subject *call, enum field field);

bool subject_tool_is_masked(const struct call *call);

/* Keeps a copy of the fields whose bits are set in `wanted`. A subject may be used again. */
void subject_capture(struct subject *subject, const struct call *call, unsigned wanted,
                     struct coverage coverage);

/* The same, but valid only while the call is, since it copies only what it must. */
void subject_borrow(struct subject *subject, const struct call *call, unsigned wanted,
                    struct coverage coverage);

/*
 * Makes `copy`, which is zeroed or has been used so before, the same call with another reply. The
 * outcome follows from the reply. It borrows from the original, and keeps what that has masked.
 */
void subject_reanswer(struct subject *copy, const struct subject *original,
                      const struct json *reply, unsigned wanted);

/* The memory that it holds. */
size_t subject_size(const struct subject *subject);

/*
 * Whether masking bears on the value at a pointer. With `members`, an object, only those members
 * count: of the value itself, or of each element if it is a list.
 */
bool subject_is_masked(const struct subject_field *field, struct span pointer,
                       const struct json *members);

void subject_free(struct subject *subject);
