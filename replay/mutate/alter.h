/* Alters a recorded reply in one place. Every other byte stays, white space included. */
#pragma once

#include "replay/mutate/twins.h"

enum alteration {
    ALTER_DROP_FIELD,
    ALTER_FLIP_BOOLEAN,
    ALTER_SHIFT_NUMBER,
    ALTER_BLANK_STRING,
    ALTER_DROP_RECORD,
    ALTER_REPEAT_RECORD,
    ALTER_REORDER_RECORDS, /* With the record after it. */
    ALTER_ERROR_TO_SUCCESS,
    ALTER_ANSWER_ALIKE, /* It spans several replies, so it is not made here. */

    /* These are no mutants. They show whether any oracle looks at a place. */
    ALTER_RETYPE,
    ALTER_SUCCESS_TO_ERROR,
    ALTER_NONE,
};

const char *alteration_name(enum alteration kind);

/* The one that gives a boolean, a number or a text another value; otherwise ALTER_NONE. */
enum alteration alteration_of_value(const struct json *value);

/* Appends what such an alteration, or ALTER_RETYPE, puts in a value's place. */
void alteration_append_value(enum alteration kind, const struct json *value, struct buffer *out);

/*
 * Appends the reply with the alteration made at a place of its `body`, and in each twin that
 * repeats the place. The place must exist and suit the alteration.
 */
void alter_reply(const struct json *reply, const struct json *body, const struct twins *twins,
                 enum alteration kind, struct span pointer, struct buffer *out);

/* The part of a body that an alteration at `pointer` can change: for a record, its whole list. */
struct span alteration_reach(enum alteration kind, struct span pointer);
