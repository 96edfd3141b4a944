/* What a client's request asks for, apart from how it was spelled and sent. */
#pragma once

#include "common/digest.h"
#include "common/json/value.h"

/* Whether it is of the 2026 revision or later, which name their version in each request. */
bool request_is_modern(const struct json *params);

/* Whether a key of `params` belongs to one sending: `_meta`, `task`, or what a retry adds. */
bool request_key_is_incidental(const struct json *key);

/* The tool, prompt or resource that it names, or NULL. */
const struct json *request_subject(const struct json *params);

/*
 * The same for two requests that have one method and equal parameters, whatever their ids, key
 * order, escapes and incidental keys. Empty `arguments` count as none.
 */
struct digest request_digest(const struct json *method, const struct json *params);

/* The same for two values that are equal. Unlike the canonical form, it keeps large integers. */
struct digest request_digest_value(const struct json *value);

/* Appends the bytes of which that is the digest. */
void request_spell_value(const struct json *value, struct buffer *out);
