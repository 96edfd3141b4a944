/* A secret that seeds and dictionaries plant, and that no record may keep. */
#pragma once

#include "common/mask/secrets.h"

#define SECRET_NAME "KEY"
#define SECRET_VALUE "s3cr/t+Kestrel-90"

/* Whether a field that masking covers has it, plain or encoded, in a string or a key. */
bool secret_is_in(const struct json *record);

/* Masks a record, and requires that the secret is gone and that no short cut made a difference. */
void secret_check_masking(struct span record);

/* Appends it in one of its encodings. */
void secret_append(struct buffer *out, size_t choice);
