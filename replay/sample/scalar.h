/* Strings and numbers for a shape. False where the odometer's pick does not fit it. */
#pragma once

#include "common/json/writer.h"
#include "replay/sample/shape.h"
#include "replay/sample/specimen.h"

/* `slot` comes without its role. `description` is that of the list around it, or NULL. */
bool scalar_string(const struct shape *shape, struct odometer *odometer, struct specimen_slot slot,
                   const struct json *description, const struct specimen_options *options,
                   struct json_writer *writer);

bool scalar_number(const struct shape *shape, struct odometer *odometer, size_t ordinal,
                   struct json_writer *writer);
