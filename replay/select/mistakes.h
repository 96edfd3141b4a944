/* One model's mistakes, gathered by kind. Each function writes members of its result. */
#pragma once

#include "replay/select/outputs.h"

/* `confusion`, the matrix; and `confused`, its worst cells with example prompts. */
void mistakes_put_confusion(struct json_writer *writer, const struct cases *cases,
                            const struct respondent *model);

/* `invented`: the names of arguments that no schema has, the commonest first. */
void mistakes_put_invented(struct json_writer *writer, const struct cases *cases,
                           const struct respondent *model);
