/* An oracle's pointer into a transcript: to a call, one of its fields, and a place within that. */
#pragma once

#include "common/json/config.h"
#include "replay/oracle/subject.h"

struct hearing;
struct steps;
struct transcript;

enum reference_origin {
    ORIGIN_OWN,     /* The call that an oracle with "tool" is being applied to. */
    ORIGIN_STEP,    /* /interactions/STEP */
    ORIGIN_NUMBER,  /* /calls/N */
    ORIGIN_ELEMENT, /* @ */
    ORIGIN_CALLS,   /* /calls */
};

/* What a pointer leads to, as bits, so that an operator can name those that it takes. */
enum target {
    TARGET_VALUE = 1,
    TARGET_CALL = 2,
    TARGET_CALLS = 4,
};

struct reference {
    const struct json *source; /* The pointer as it was written; NULL for an implied `@`. */
    enum target target;        /* 0 where there is no pointer. */
    enum reference_origin origin;
    size_t index; /* Among the steps, or the numbered calls. */
    enum field field;
    bool starts_at_value; /* At an element that is no call. */
    size_t within;        /* Where the pointer's text goes on after the field, or after that `@`. */
};

/* Where a check is being read. */
struct scope {
    struct config *config;
    struct steps *steps;
    bool per_call;                  /* In an oracle with "tool". */
    const struct reference *listed; /* The list of the innermost `each` or `some`, or NULL. */
};

/* What a check is applied to. */
struct scene {
    const struct transcript *transcript;
    const struct subject *own;
    uint64_t *work; /* Grows with the values that are looked at, and bounds nested loops. */
    struct hearing *hearing;

    /* Inside `each` and `some`: a call, or a value within one. */
    const struct subject *holder;
    const struct json *element;
    struct span element_at; /* Its pointer in its field, where that field has masked places. */
};

struct sighting {
    const struct subject *subject; /* NULL where the trace does not hold the call. */
    const struct json *value;      /* NULL where nothing is there. */
    const char *unknown;           /* Set where the trace cannot say. */
};

/* False, with a defect, for a pointer that could never lead anywhere. */
bool reference_read(struct reference *reference, const struct scope *scope,
                    const struct json *pointer);

/* What `@` alone means inside a loop over this list. */
struct reference reference_to_element(const struct reference *list);

/*
 * A reference to a call gives no value: only whether there is a subject.
 * `members` is as for subject_is_masked.
 */
struct sighting reference_follow(const struct reference *reference, const struct scene *scene,
                                 const struct json *members);

/* The same for a list whose elements are looked at one by one, so that masks in them can wait. */
struct sighting reference_glance(const struct reference *reference, const struct scene *scene);

/* Appends the value's pointer within its field. */
void reference_append_place(const struct reference *reference, const struct scene *scene,
                            struct buffer *out);

/* Appends the pointer for people: as it was written, but with the element spelled out for `@`. */
void reference_spell(const struct reference *reference, const struct subject *subject,
                     const struct json *element, struct buffer *out);
