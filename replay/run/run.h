/* A run: the sealed folder that `eval` leaves, as its manifest describes it. */
#pragma once

#include "common/digest.h"
#include "common/list.h"
#include "replay/run/shard.h"

#define RUN_FORMAT 1

/* Beside evaluation.json. */
#define RUNS_FOLDER "runs"
#define LIFTS_FOLDER "lifts"
#define SHARDS_FOLDER RUNS_FOLDER "/shards"

/* Inside a run. */
#define RUN_MANIFEST "manifest.json"
#define RUN_SEAL "seal"
#define RUN_EVALUATION "evaluation.json"
#define RUN_REQUIREMENTS "requirements.txt"
#define RUN_TRACES "traces"
#define RUN_SCORES "scores"

/* Inside a lift: a run that has these in place of arms. The traces hold the changes' digests. */
#define RUN_LIFT "lift.json"
#define RUN_CHANGES "changes"

#define ARM_CLEAN_ID "clean"

enum arm_kind {
    ARM_CLEAN,
    ARM_DECLARED,
    ARM_AUTOMATIC,
    ARM_SCOUT, /* The clean project, with more steps after the plan's. */
    ARM_KINDS,
};

enum trial_state {
    TRIAL_RAN,
    TRIAL_NOT_BUILT,
    TRIAL_NOT_STARTED, /* A server did not get as far as listing its tools. */
    TRIAL_ERROR,       /* bellglass or the host failed. */
    TRIAL_STATES,
};

enum step_fate {
    STEP_SENT,
    STEP_UNBOUND,       /* A binding gave no value. */
    STEP_SERVER_GONE,   /* Its server had ended. */
    STEP_AFTER_TIMEOUT, /* A mutant had timed out at an earlier step. */
    STEP_FATES,
};

struct trial_trace {
    char *file;           /* From the run's folder. */
    char *server;         /* Its interfaceId. */
    struct digest digest; /* Of the file. Known once the run is sealed. */
};

struct trial_step {
    char *id;
    enum step_fate fate;
    size_t trace;  /* Among the trial's: that of the step's server. */
    int64_t seq;   /* Of the call's record; -1 unless it was sent. */
    char *reason;  /* Why it is unbound, or NULL. */
    bool unlisted; /* The server did not list the step's tool. */
};

/* Only one that ran has steps. Any other may have traces, which show how it failed. */
struct trial {
    enum trial_state state;
    char *reason;   /* NULL where it ran. */
    bool timed_out; /* At its start or at a step. */
    bool alone;     /* It replaces one that timed out, and nothing ran beside it. */
    bool lingered;  /* A server outlived its stdin, and had to be stopped. */
    int64_t start_ms;
    int64_t slowest_step_ms;
    struct trial_trace *traces;
    size_t trace_count;
    struct trial_step *steps; /* The plan's in order, and then a scout's own. */
    size_t step_count;
};

/*
 * It has at least one trial. A mutant gets no more after a first one that did not build, did not
 * start, or timed out alone.
 */
struct arm {
    char *id;
    enum arm_kind kind;
    char *file; /* These three are a mutant's. The path starts at `root`. */
    int64_t line;
    char *diff;
    char *plan;     /* A scout's own steps, as a JSON list. */
    bool offline;   /* It went without hosts that the clean arm had. */
    size_t control; /* What a mutant is held against: 0 for the clean arm, or a control, from 1. */
    struct trial *trials;
    size_t trial_count;
};

/* In a merged run, the clean arm of a later shard. Answers may depend on a machine and its paths.
 */
struct run_control {
    char *time;
    struct arm arm;
};

struct run_file {
    char *name;
    struct digest digest;
};

struct run {
    char *path; /* Absolute. */
    struct digest seal;

    char *id;
    char *time;
    char *version;
    struct list labels; /* KEY=VALUE */
    struct digest project;
    struct run_file *files; /* In the order of their names. */
    size_t file_count;
    struct arm *arms; /* The clean one is first, and there is no other of its kind. */
    size_t arm_count;
    struct shard shard;
    struct run_control *controls;
    size_t control_count;
};

/* Whether a folder is a run, or what is left of one. */
bool run_is_folder(const char *path);

/*
 * The folder of the run that `name` stands for: a path, `latest`, or a unique part of an id. Ids
 * are sought beside `evaluation` (a folder or file, or NULL) and then in ./runs. NULL where it
 * names no run; `err` is then set only if several fit.
 */
char *run_find(const char *name, const char *evaluation, struct error *err);

/* Fails with ERROR_INVALID if anything but scores/ was altered, removed or added. */
bool run_open(struct run *run, const char *path, struct error *err);

/* The same, but it accepts a lift too. */
bool run_open_sealed(struct run *run, const char *path, struct error *err);

/* For a run that lies in FOLDER/runs/shards, that FOLDER, for the caller to free; else NULL. */
char *run_shard_home(const char *path);

/* The path of one of its files, for the caller to free. */
char *run_path(const struct run *run, const char *file);

void run_free(struct run *run);
void trial_free(struct trial *trial);

const char *arm_kind_name(enum arm_kind kind);
