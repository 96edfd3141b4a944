/* Appends fixes to the text of an evaluation, and leaves every other byte, comments included. */
#pragma once

#include "common/json/config.h"

/*
 * `file` is a sound evaluation as it was saved, and is changed in place. `items` is a compact JSON
 * list of what goes at the end of its list `key`. False where it would not be sound then.
 */
bool amend_list(struct buffer *file, const char *key, const struct json *items);
