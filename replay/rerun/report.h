/* Compares a recording with its rerun, and prints the result call by call. */
#pragma once

#include "replay/rerun/perform.h"

enum sameness {
    SAMENESS_SAME,
    SAMENESS_CHANGED,
    SAMENESS_NOT_CHECKED,
    SAMENESS_NOT_SENT,
    SAMENESS_COUNT,
};

struct comparison {
    const char *recorded_path;
    const char *rerun_path;
    const struct recap *recorded;
    const struct recap *rerun;
    const int64_t *sendings;
    const struct list *ignored; /* As diff_ignore makes it. */
    const struct list *left_out;
    bool as_json;
};

/* Returns changed if anything did; or else not-checked if anything was; or else same. */
enum sameness rerun_report_print(const struct comparison *comparison);
