/* The harnesses that `lift` knows how to start. */
#pragma once

#include "common/policy/policy.h"

struct preset {
    const char *name;
    const char *program;
    const char *const *words; /* After the program. Ends with NULL. */
    const char *policy;       /* As JSON: its model's host, its key, and what keeps it quiet. */

    /* Tells it of the servers with these interfaceIds, by more arguments or variables. */
    void (*name_servers)(struct policy *policy, const struct list *servers);
};

/* Ends with an empty row. */
extern const struct preset presets[];
