/* Each server's recent refusals, from a folder of traces and the wrapped servers' policies. */
#pragma once

#include "replay/policy/refusals.h"

#define SURVEY_SERVERS_MAX ((size_t)1000)

struct server_status {
    char *name;
    char *id;      /* Its policy's interfaceId, or NULL. */
    char *file;    /* Its policy, where `wrap` wrote that. */
    char *config;  /* Where it is wrapped, or NULL. */
    char *problem; /* Why it cannot start, or is not protected; or NULL. */
    char *recovery;
    bool has_entry;     /* In that config, still. */
    bool grants_folder; /* As the entry's. */
    size_t runs;
    int64_t last_run;
    struct refusals refused;
    size_t allowed_since; /* Refusals that are left out, because the policy has been changed. */
};

/* Set the first two, and zero the rest. */
struct status_survey {
    int64_t since;
    const struct list *names; /* Of the servers that are wanted; all where it is empty. */

    struct server_status *servers;
    size_t count;
    struct list unreadable; /* Why, for each such trace. */
};

bool status_survey_take(struct status_survey *survey, const char *folder, struct error *err);
void status_survey_free(struct status_survey *survey);
