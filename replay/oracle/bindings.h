/* Works out the arguments that a step is sent with. */
#pragma once

#include "replay/oracle/transcript.h"

/*
 * Appends the arguments as an object. Captures come from the calls that transcript_add has been
 * given, and matchers from the tool's input schema, which may be NULL. False, with the reason in
 * `err`, where a capture finds nothing or no value fits a matcher.
 */
bool step_put_arguments(const struct step *step, const struct transcript *transcript,
                        const struct json *input_schema, struct buffer *out, struct error *err);
