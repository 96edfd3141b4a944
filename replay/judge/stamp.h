/* The stamp that `calibrate` leaves beside an evaluation, and what it says of today's judge. */
#pragma once

#include "replay/judge/agreement.h"

#define STAMP_FILE "calibration.json"
#define STAMP_FORMAT 1

/* `opinions` has one for each example. The same replies give the same bytes. */
void stamp_write(struct judge *judge, const struct opinion *const *opinions, struct buffer *out);

/* Appends the stamp that speaks for the judge, to be sealed in a run. False where none does. */
bool stamp_copy(struct judge *judge, struct buffer *out);

/* Writes the object that is a score's `judgeStatus` once a judged check has run. */
void stamp_put_status(struct json_writer *writer, const char *key, struct judge *judge);

/* Appends such an object as lines for people. */
void stamp_append_status(struct buffer *out, const struct json *status);
