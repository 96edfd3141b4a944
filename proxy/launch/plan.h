/*
 * Resolves a policy into a launch: every decision about what the server sees is made here, so that
 * the supervisor makes none. plan_make runs the steps of steps.h in order.
 */
#pragma once

#include "common/policy/policy.h"
#include "common/sandbox/launch.h"
#include "common/sandbox/places.h"

#define PLAN_EMPTY_WORKSPACE PLACE_OWN "/work"

/* What bellglass granted unasked, read-only. */
struct inferred_grant {
    char *path;
    const char *why;
    bool may_hold_secrets; /* It is a folder that people work in, and not an installed tree. */
};

struct guarded_entry {
    char *path;
    uint64_t inode;
};

struct decoy {
    const char *name;
    char *place; /* A path, or a variable's name. */
    char *value; /* The random part. */
    bool is_file;
};

struct package;

struct plan {
    /* Set these, and zero the rest. */
    const struct policy *policy;
    const struct package *package; /* May be NULL. */
    struct list private_paths;     /* Hidden whatever the policy grants, such as the trace. */

    struct launch launch;
    char *cwd;
    char *home;                 /* The user's, without links. */
    char *target;               /* The script, or else the program, without links. */
    const char *workspace_kind; /* As the trace names it; NULL for a disposable copy. */
    struct inferred_grant *grants;
    size_t grant_count;
    struct list hidden;
    void *hidden_index;            /* A search tree of those strings. */
    struct guarded_entry *guarded; /* What the host would run, as found in `write` grants. */
    size_t guarded_count;
    struct decoy *decoys;
    size_t decoy_count;
    struct list notices; /* For the user, at the start. */

    /* Between steps. */
    struct list links;      /* The host's links that the sandbox needs too. */
    struct list path_first; /* Folders to put in front of PATH. */
};

bool plan_make(struct plan *plan, struct error *err);
void plan_free(struct plan *plan);

/* Refuses an absolute path that leads through a link which a server could have planted. */
bool plan_check_links(const struct plan *plan, const char *path, struct error *err);
