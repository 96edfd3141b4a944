/* Where an audited server works, and the real paths that its inputs may name. */
#pragma once

#include "common/policy/policy.h"

/* The sample has this many files drafts/draft-N.txt, for tools that use a file up. */
#define GROUND_DRAFTS 12

struct spot {
    char *folder; /* Absolute. NULL where there is none. */
    char *file;   /* The name of a small file in it, or NULL. */
    bool live;    /* A write grant overlaps it, so a change may be real. */
};

/* A zeroed one is empty. */
struct ground {
    struct spot workspace;
    struct spot granted; /* A granted folder that the server's arguments name. */
    bool is_sample;      /* The workspace is made up, and ground_free removes it. */
    bool is_chosen;      /* By the audit, not by the policy. */
};

/* Makes the sample, unless the policy names a workspace or the server needs the current folder. */
bool ground_prepare(struct ground *ground, const struct policy *policy, struct error *err);

/* An argument as the server must get it: a granted path no longer starts at the current folder. */
char *ground_argument(const struct ground *ground, const struct policy *policy, const char *word);

/* What to change where an argument names a folder that the server cannot see; or NULL. */
char *ground_advice(const struct policy *policy);

void ground_free(struct ground *ground);
