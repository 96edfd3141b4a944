/* Long texts from short models, with ' for ". All that is given is valid until the test ends. */
#pragma once

#include "common/json/value.h"

/*
 * What stands between < and > is written `count` times, with its number in place of each #. A comma
 * that it would leave before a closing bracket is dropped.
 */
const char *repeat(const char *model, size_t count);

/* The one byte between < and > is repeated until the whole text has `size` bytes. */
const char *padded(const char *model, size_t size);

/* The value of a text, which must be JSON. */
const struct json *parsed(const char *text);

/* The number at a JSON Pointer, or how many items the list there has. It must be there. */
size_t figure_at(const struct json *root, const char *pointer);
