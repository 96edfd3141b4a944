/* Reads a file of NAME=VALUE lines, as an entry's `envFile` names one. */
#pragma once

#include "common/span.h"

/* Takes the next variable off the text. Escapes in a value stay as they are written. */
bool dotenv_next(struct span *text, struct span *name, struct span *value);
