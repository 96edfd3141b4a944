/* Which variables hold secrets, though nobody has said so. */
#pragma once

#include "common/span.h"

/* Such as GITHUB_TOKEN, apiKey or PGPASSWORD, but not KEYBOARD or MAX_TOKENS. */
bool privacy_looks_secret(struct span name);
