/* One spelling for each value, whatever its layout, so that it can be hashed or compared. */
#pragma once

#include "common/json/writer.h"

/* Unlike RFC 8785, it rounds no number. */
void spelling_put(struct json_writer *writer, const struct json *value);

/* The same for an object, without one member that is only a comment. */
void spelling_put_without(struct json_writer *writer, const struct json *object,
                          const char *comment);
