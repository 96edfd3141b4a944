/* A lift's result: the JSON that is kept, and the text for people that is made from it. */
#pragma once

#include "replay/lift/experiment.h"

#define RESULT_FORMAT 1

/* Appends what an experiment's attempts come to. */
void result_write(const struct experiment *experiment, struct buffer *out);

/* Adds a line for each variant of each task that misses the gate. */
void result_list_misses(const struct json *result, double min_lift, struct list *misses);

void result_describe(const struct json *result, struct buffer *out);
