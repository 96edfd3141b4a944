/* Which variables and arguments hold secrets, though nobody has said so. */
#pragma once

#include "common/span.h"

/* Such as GITHUB_TOKEN, apiKey or PGPASSWORD, but not KEYBOARD or MAX_TOKENS. */
bool privacy_looks_secret(struct span name);

/* Whether this is NAME=VALUE with such a name, and a value that is no file. */
bool privacy_is_secret_setting(const char *variable);

/*
 * The token in a word of a command, or an empty span: as in --api-key=X, API_KEY=X, X-Api-Key: X
 * and Bearer X, or the whole word where the one `before` it is such as --api-key.
 */
struct span privacy_find_token(const char *before, const char *word);
