/* A refusal in words, and the exact change to a policy that would allow it. */
#pragma once

#include "replay/policy/refusals.h"

/* Such as "tool" or "write". */
const char *change_kind_name(enum refusal_kind kind);

/* These two append one line's worth of safe text. `file` is the policy's, or NULL. */
void change_describe_refusal(const struct refusal *refusal, struct buffer *out);
void change_describe(const struct refusal *refusal, const char *file, struct buffer *out);

/* Writes a refusal with its change. */
void change_put(struct json_writer *writer, const struct refusal *refusal, const char *file);

/* Whether the policy has been changed to allow it since. */
bool change_is_made(const struct refusal *refusal, const struct policy *policy);
