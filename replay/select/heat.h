/* A confusion matrix, as the values that a heat map is drawn from. */
#pragma once

#include "common/json/writer.h"

/* Writes the member `heat`. The model's result may be a stranger's. */
void heat_put(struct json_writer *writer, const struct json *model);
