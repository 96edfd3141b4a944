/* What `wrap` or `unwrap` did with each entry, for people or as JSON. */
#pragma once

#include "common/policy/policy.h"
#include "replay/wrap/config.h"

enum entry_state {
    ENTRY_SKIPPED, /* --server names others. */
    ENTRY_WRAPPED,
    ENTRY_ALREADY_WRAPPED,
    ENTRY_UNPROTECTED,
    ENTRY_FAILED,
    ENTRY_UNWRAPPED,
    ENTRY_NOT_WRAPPED,
};

struct entry_result {
    const struct entry *entry;
    enum entry_state state;
    char *reason;
    char *recovery;
    char *file;           /* Its policy's, or NULL. */
    struct policy policy; /* Zeroed unless it has grants to show. */
    bool lists_tools;
    struct list flags; /* Of `run`, in the entry: each is followed by its value. */
    char *search_path;
    struct list data; /* Folders of ours in which it has kept something. */
    struct list notes;
};

struct wrap_report {
    struct client_config config;
    struct entry_result *results; /* One for each entry. */
    bool is_dry_run;
    char *backup;
};

/* Loads the invocation's config into a zeroed report, and gives the names after --server. */
bool wrap_report_start(struct wrap_report *report, const struct invocation *invocation,
                       struct list *names, struct error *err);
void wrap_report_print(const struct wrap_report *report, bool as_json);
void wrap_report_free(struct wrap_report *report);

void entry_result_fail(struct entry_result *result, const struct error *err);

/* Loads `result->file` into `result->policy`. */
bool entry_result_load(struct entry_result *result, struct error *err);
