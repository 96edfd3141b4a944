/* URI references as RFC 3986 resolves them. To a schema they are names, never places to go. */
#pragma once

#include "common/buffer.h"

/*
 * Resolves a reference against an absolute base that has no fragment. Appends the result, without
 * its fragment, to `uri`, and the fragment, percent-decoded, to `fragment`.
 */
void locator_resolve(struct span base, struct span reference, struct buffer *uri,
                     struct buffer *fragment);
