/* The rules about the caller, and what they remember of it. All of it is bounded. */
#pragma once

#include "common/json/reader.h"
#include "replay/rules/requests.h"

/* A loop is looked for among so many of the latest calls. */
#define CALLERS_RECALLED ((size_t)16)

/* So many tools can have a failure open. One more settles the oldest. */
#define CALLERS_FAILURES_MAX ((size_t)32)

struct recalled_call {
    struct buffer answer;    /* With the tool. Empty where the arguments are not known. */
    struct buffer arguments; /* As JSON, until they must be compared; then in their one spelling. */
    bool is_spelled;
    int64_t seq;
    bool is_new; /* None of the calls that were recalled then was like it. */
};

/* A tool whose latest call failed. */
struct open_failure {
    char tool[REQUEST_NAME_BYTES];
    size_t tool_size;
    int64_t seq;
    int64_t ended;
    int64_t went_on; /* The first record that carried on regardless, or 0. */
};

/* A zeroed one is ready for use. */
struct callers {
    bool scripted;     /* A script errs and repeats on purpose, so none of these rules applies. */
    bool has_dialogue; /* The trace has the caller's own words. */
    struct recalled_call recalled[2 * CALLERS_RECALLED]; /* A ring, with room for the latest. */
    uint32_t sums[2 * CALLERS_RECALLED]; /* Of their answers. Most differ in it from all others. */
    size_t ended;
    struct open_failure failures[CALLERS_FAILURES_MAX]; /* The oldest first. */
    size_t failure_count;
    struct json_reader arguments;
};

struct call;
struct inspection;

void callers_read_header(struct inspection *inspection, const struct json *header);
void callers_inspect_start(struct inspection *inspection, const struct call *call);
void callers_inspect_ending(struct inspection *inspection, const struct call *call);
void callers_inspect_chat(struct inspection *inspection);

/* Settles what is still open, and frees the rest. */
void callers_finish(struct inspection *inspection);
