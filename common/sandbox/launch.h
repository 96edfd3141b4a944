/*
 * What the proxy asks of the supervisor: a flat description of one sandbox, with every decision
 * already made. On the wire it is a fixed head, the kind of each mount, and a block of strings.
 */
#pragma once

#include "common/error.h"
#include "common/list.h"

/* The supervisor's descriptors. 0, 1 and 2 are the server's. */
enum {
    LAUNCH_FD_CONTROL = 3, /* The launch, then single bytes. Its end kills the sandbox. */
    LAUNCH_FD_EVENTS,
    LAUNCH_FD_NET_EVENTS,
    LAUNCH_FD_COUNT,
    LAUNCH_FD_BRIDGE = LAUNCH_FD_COUNT, /* Only with the setting `bridge`. */
};

/* The control byte that lets the server start. Any other is a signal for it. */
#define LAUNCH_GO 0

/* But for this one, which asks for the events that the tracer holds back, and EVENT_SYNCED. */
#define LAUNCH_SYNC 127

#define LAUNCH_HOSTNAME "bellglass"
#define LAUNCH_CGROUP_VARIABLE "BELLGLASS_CGROUP"

enum mount_kind {
    /* `source` is a path on the host, free of links. */
    MOUNT_SYSTEM,    /* Read-only, with the rights that anyone has to it. */
    MOUNT_DEVICE,    /* Likewise, for a device. */
    MOUNT_READ,      /* Read-only, with the user's rights. */
    MOUNT_WRITE,     /* Live and writable. */
    MOUNT_WORKSPACE, /* A disposable copy. There is at most one. */

    /* Made from nothing. */
    MOUNT_SCRATCH, /* A private, empty folder. */
    MOUNT_PROC,
    MOUNT_TERMINALS, /* A private devpts. */
    MOUNT_LINK,      /* A symbolic link that says `source`. */
    MOUNT_FILE,      /* A read-only file that holds `source`. */
    MOUNT_DECOY,     /* The same in a private folder, as a secret file would be. */

    /* Changes to what an earlier mount shows at `path`. */
    MOUNT_MASK,   /* Unreadable. */
    MOUNT_OMIT,   /* Left out of the workspace's copy. */
    MOUNT_FREEZE, /* Read-only. */
    MOUNT_PIN,    /* It cannot be renamed or removed. */

    MOUNT_KINDS,
};

struct mount {
    enum mount_kind kind;
    char *path; /* Inside the sandbox: absolute, tidy, and free of links. */
    char *source;
};

struct launch_settings {
    int64_t memory_mib;
    int64_t processes;
    int64_t disk_mib;
    int64_t trace_syscalls; /* This and the rest are 0 or 1. */
    int64_t trace_by_bpf;
    int64_t decoys; /* Probes are traced too. */
    int64_t copy_workspace;
    int64_t disposable;     /* Each MOUNT_WRITE is a copy too. */
    int64_t keep_workspace; /* Every changed file's content is wanted. */
    int64_t bridge;         /* Init sends the listener of bridge.h to LAUNCH_FD_BRIDGE. */
};

struct launch {
    struct launch_settings settings;
    struct mount *mounts; /* Each after any that covers it. */
    size_t mount_count;
    char *program;
    char *folder;
    char *patch;  /* A folder of the host to lay over MOUNT_WORKSPACE, or NULL. */
    char *cgroup; /* A folder of cgroup v2 in which to make the server's own, or NULL. */
    struct list arguments;
    struct list environment;
    struct list hosts;             /* As host_rule_parse reads them. */
    struct list gateway_variables; /* The user's own HTTPS_PROXY and its like, as NAME=VALUE. */
};

static inline bool mount_has_source(enum mount_kind kind)
{
    return kind <= MOUNT_WORKSPACE;
}

static inline bool mount_is_copy(const struct launch *launch, enum mount_kind kind)
{
    return kind == MOUNT_WORKSPACE || (kind == MOUNT_WRITE && launch->settings.disposable);
}

void launch_add_mount(struct launch *launch, enum mount_kind kind, const char *path,
                      const char *source);

bool launch_send(int fd, const struct launch *launch, struct error *err);
bool launch_receive(int fd, struct launch *launch, struct error *err);
void launch_free(struct launch *launch);
