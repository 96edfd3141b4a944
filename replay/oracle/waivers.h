/* Waivers: an evaluation's reasons to overlook a gap, a finding or a surviving mutant. */
#pragma once

#include "common/json/config.h"

/* The `rule` of a waiver for an automatic mutant that no oracle could catch. */
#define WAIVER_SURVIVOR "survivor"

struct waiver {
    const struct json *source;
    char *rule;
    char *tool;   /* A `*` pattern, or NULL for any. */
    char *detail; /* Likewise, for the gap's field, the finding's subject or the mutant's id. */
    char *reason;
    bool expired;
};

struct waivers {
    struct waiver *items;
    size_t count;
};

/* `now` is a wall time. A waiver holds to the end of its last day, in UTC. */
void waivers_read(struct waivers *waivers, struct config *config, int64_t now);

/* The first that applies and has not expired, or NULL. `tool` and `detail` may be NULL. */
const struct waiver *waivers_find(const struct waivers *waivers, const char *rule, const char *tool,
                                  const char *detail);

void waivers_free(struct waivers *waivers);
