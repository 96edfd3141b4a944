/* Tells which entry of the registry each trace of a trial belongs to. */
#pragma once

#include "replay/oracle/transcript.h"

/* An array for the caller to free, with an entry for each trace; NULL where no step tells. */
const struct json **servers_identify(const struct json *registry, const struct transcript *trial);

/* The name or pattern in an item of a policy's `tools`, for the caller to free; or NULL. */
char *servers_tool_pattern(const struct json *item);
