/* The two halves of each kind of check, for the table in criterion.c. */
#pragma once

#include "replay/setup/criterion.h"

struct criterion_kind {
    const char *name;
    const char *keys[4]; /* What it may have besides. */
    bool reads_calls;
    void (*read)(struct criterion *criterion, struct setup *setup);
    enum truth (*judge)(struct criterion *criterion, const struct evidence *evidence);
};

/* outcomes.c: what the harness made or said. */
void outcome_read_file(struct criterion *criterion, struct setup *setup);
void outcome_read_command(struct criterion *criterion, struct setup *setup);
void outcome_read_output(struct criterion *criterion, struct setup *setup);
enum truth outcome_judge_file(struct criterion *criterion, const struct evidence *evidence);
enum truth outcome_judge_command(struct criterion *criterion, const struct evidence *evidence);
enum truth outcome_judge_output(struct criterion *criterion, const struct evidence *evidence);

/* usage.c: what it asked of the servers. */
void usage_read_called(struct criterion *criterion, struct setup *setup);
void usage_read_not_called(struct criterion *criterion, struct setup *setup);
void usage_read_order(struct criterion *criterion, struct setup *setup);
void usage_read_oracle_id(struct criterion *criterion, struct setup *setup);
void usage_read_oracle(struct criterion *criterion, struct setup *setup);
enum truth usage_judge_count(struct criterion *criterion, const struct evidence *evidence);
enum truth usage_judge_order(struct criterion *criterion, const struct evidence *evidence);
enum truth usage_judge_oracle(struct criterion *criterion, const struct evidence *evidence);
