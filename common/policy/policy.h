/* A policy: all that one server may do. Whatever it does not grant is denied. */
#pragma once

#include "common/cli/command.h"
#include "common/digest.h"
#include "common/json/writer.h"

#define POLICY_UNSET INT64_C(-1)

#define UNTRUSTED_REMEDY "To allow that, give an evaluation --trust, or leave out --untrusted."

enum limit {
    LIMIT_MEMORY_MIB,
    LIMIT_PROCESSES,
    LIMIT_DISK_MIB,
    LIMIT_MESSAGE_MIB,
    LIMIT_TRACE_MIB,
    LIMIT_HIDE_ENTRIES,
    LIMIT_COUNT,
};

struct tool_rule {
    char *pattern;
    int64_t max_elapsed_ms; /* Both may be POLICY_UNSET. */
    int64_t max_calls;
    struct schema *arguments; /* May be NULL. */
    bool is_pinned;
    struct digest pin;
};

/* Paths are absolute and, where they exist, free of links. */
struct policy {
    char *interface_id;
    char *target;
    struct list target_args;

    struct tool_rule *tools;
    size_t tool_count;
    void *known_rules; /* A tree, so that a rule that is given twice is kept once. */
    bool list_only;    /* Pins are not applied, and no tool can be called. */
    struct list resources;
    struct list prompts;
    struct list client_features;
    struct list methods;

    struct list environment; /* NAME or NAME=VALUE, each name once. */
    struct list secret_keys; /* Those of the names whose values must be masked. */

    int64_t max_elapsed_ms;
    int64_t max_startup_ms;
    int64_t max_wait_ms;
    int64_t max_session_ms; /* May be POLICY_UNSET. */

    char *workspace; /* NULL for the default. */
    bool no_workspace;
    bool copy_workspace;
    bool disposable;
    struct list read;
    struct list write;
    struct list spellings; /* How granted paths were written, before any link was followed. */
    struct list hide;      /* Patterns for names, and absolute paths. */
    char *state;
    struct list hosts;
    int64_t limits[LIMIT_COUNT];
    char *tracer;
    bool decoys;
    struct list fake_secrets; /* Names of more variables that get a decoy. */

    struct list files; /* Those it was read from. */

    /* No file can set these. */
    char *patch;            /* A folder to lay over the workspace's copy, or NULL. */
    bool builds_target;     /* The target need not exist yet. */
    bool untrusted;         /* Nothing is fetched, and only what is installed is granted unasked. */
    struct list omitted;    /* Paths to leave out of the workspace's copy. They may be links. */
    const char *mcp_config; /* A file to show at BRIDGE_CONFIG, or NULL. */
    int bridge_channel;     /* Where to send the bridge's listener; 0 for no bridge. */
};

void policy_init(struct policy *policy);
void policy_free(struct policy *policy);

/*
 * Adds a file, where the reference has a `/` or ends in .json, or else a shipped policy. `folder`
 * is the current one. False if there is no such policy; what is wrong in one becomes defects.
 */
bool policy_add_reference(struct policy *policy, const char *reference, const char *folder,
                          struct defects *defects, struct error *err);

/* Adds a policy that is part of a larger file. Its paths start at `folder`. */
void policy_add_object(struct policy *policy, struct config *config, const struct json *object,
                       const char *folder);

/* Adds each --policy, then the other flags, then the command after `--`. */
bool policy_add_invocation(struct policy *policy, struct invocation *invocation, struct error *err);

/* The flags behind the function above, for a command's `more_flags`. */
const struct flag *policy_flag(size_t index);

/* Writes it with every default filled in, and with the names of variables but not their values. */
void policy_write(const struct policy *policy, struct json_writer *writer, const char *key);

const char *policy_limit_name(enum limit limit);
