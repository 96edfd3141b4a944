/* One spelling for each value and step, whatever its layout, so that it can be hashed or compared.
 */
#pragma once

#include "common/json/writer.h"
#include "replay/oracle/steps.h"

/* Unlike RFC 8785, it rounds no number. */
void spelling_put(struct json_writer *writer, const struct json *value);

/* The same for an object, without one member that is only a comment. */
void spelling_put_without(struct json_writer *writer, const struct json *object,
                          const char *comment);

/* The same for both forms of a step. */
void spelling_put_step(struct json_writer *writer, const struct step *step);

bool spelling_steps_agree(const struct step *a, const struct step *b);
