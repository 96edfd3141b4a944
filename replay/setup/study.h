/* The part of an evaluation that `lift` runs: a harness, its tasks, and the arms to compare. */
#pragma once

#include "replay/setup/criterion.h"
#include "replay/setup/harness.h"
#include "replay/setup/setup.h"

#define BASELINE_ID "baseline"
#define VARIANT_ID "variant"
#define STUDY_CHECKS_MAX ((size_t)200)

/* An arm. The baseline is the first, and has no server. */
struct side {
    char *id;
    struct list servers; /* interfaceIds */
};

struct assignment {
    char *id;
    char *prompt;
    size_t runs;
    int64_t timeout_ms;
    struct criterion *criteria;
    size_t criterion_count;
};

struct study {
    struct harness harness;
    struct side *sides;
    size_t side_count;
    struct assignment *tasks;
    size_t task_count;
    struct list server_files; /* Absolute and free of links. They may have a `*`. */
    struct list check_files;  /* Likewise, but in the root and without one. */
};

/* Reads `setup->study`, after the registry. What is wrong becomes defects. */
void study_read(struct setup *setup);

/* An evaluation can be sound and have no tasks. Then this says what it lacks. */
bool study_check_runnable(struct setup *setup, struct error *err);

/* Whether the path lies in `checkFiles`. */
bool study_keeps_for_checks(const struct study *study, const char *path);

void study_free(struct study *study);
