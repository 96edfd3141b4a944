/*
 * What a server answered and did, in a form that another run on another machine can be held
 * against: without what varies by itself, and with "." for the workspace.
 */
#pragma once

#include "common/json/writer.h"
#include "replay/mutate/varying.h"

/* An answer has {"$varies": true} in place of a part that cannot be compared. */
#define OBSERVATION_VARIES "$varies"

/* Beside the list, unless it is 0: how many calls a limit has left out, in whole or in part. */
#define OBSERVATIONS_CUT "unobserved"

/* A trial or a trace. The transcript has kept all its calls. */
struct sitting {
    const struct transcript *transcript;
    const struct list *paths;
};

/*
 * Writes a list with `call`, `tool`, `outcome`, `answer` and, where they are known, `effects` for
 * each call of the first sitting. Effects that the second, if there is one, lacks are left out.
 */
void observations_put(struct json_writer *writer, const char *key, const struct sitting *sittings,
                      size_t count, const struct varying *varying);
