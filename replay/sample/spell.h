/* Spells out a string that a regular expression is likely to match. The caller checks it. */
#pragma once

#include "common/buffer.h"

/*
 * Takes first alternatives and the fewest repeats, but repeats more while `extra` characters are
 * wanted. Look-arounds and back-references add nothing. False where `steps` run out.
 */
bool spell_pattern(struct span pattern, size_t extra, uint64_t *steps, struct buffer *out);
