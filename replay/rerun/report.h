/* Compares a recording with its rerun, and prints the result call by call. */
#pragma once

#include "replay/rerun/perform.h"

enum verdict {
    VERDICT_SAME,
    VERDICT_CHANGED,
    VERDICT_NOT_CHECKED,
    VERDICT_NOT_SENT,
    VERDICT_COUNT,
};

struct comparison {
    const char *recorded_path;
    const char *rerun_path;
    const struct account *recorded;
    const struct account *rerun;
    const int64_t *sendings;
    const struct list *ignored; /* As diff_ignore makes it. */
    const struct list *left_out;
    bool as_json;
};

/* Returns changed if anything did; or else not-checked if anything was; or else same. */
enum verdict report_print(const struct comparison *comparison);
