/* Matches a resource's URI against a pattern, in every way that a server might read it. */
#pragma once

#include "common/span.h"

/*
 * A `*` never covers a way out of the part before it: no dot segment or control character, however
 * often it is percent-encoded, and no suffix that sits in a query or a fragment.
 */
bool uri_matches(struct span uri, const char *pattern);
