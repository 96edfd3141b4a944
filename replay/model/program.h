/* Runs a model's command once. The request reaches it on stdin alone, and no shell sees it. */
#pragma once

#include "replay/model/model.h"

struct program_result {
    int status; /* As a shell would give it. */
    struct buffer output;
    struct buffer complaint; /* The end of its stderr. */
};

/* True where it ended in time, with any status. Whatever it started is then ended too. */
bool program_run(const struct model *model, struct span input, size_t output_max,
                 struct program_result *result, struct error *err);

void program_result_free(struct program_result *result);
