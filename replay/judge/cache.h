/*
 * Judges' replies, under the digest of all that they were asked. They lie in the user's own cache,
 * and never beside a trace or an evaluation, where a stranger could have put them.
 */
#pragma once

#include "common/buffer.h"
#include "common/digest.h"

bool cache_recall(const struct digest *key, struct buffer *reply);
bool cache_keep(const struct digest *key, struct span reply, struct error *err);
