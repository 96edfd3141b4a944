/* What the supervisor and the gateway tell the proxy: a fixed head, then three texts. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#define EVENT_TEXT_MAX (256 * KIB)
#define EVENT_CONTENT_MAX (60 * KIB)

enum event_type {
    EVENT_READY,   /* The sandbox stands, and the server waits for LAUNCH_GO. */
    EVENT_FAILED,  /* `target` is the message, and `detail` the remedy. */
    EVENT_SYSCALL, /* `name` is the call's. `detail` is a source path, or argv joined by NULs. */
    EVENT_GAP,     /* Syscalls went unreported. `name` is why. */
    EVENT_SYNCED,  /* Every syscall that began before LAUNCH_SYNC has been reported. */
    EVENT_NET,     /* `name` is why it was refused or failed. `detail` is the address dialled. */
    EVENT_LIMIT,   /* `name` is the limit's. The sandbox is being killed for it. */
    EVENT_CHANGE,  /* `target` is a path in a disposable copy, and `detail` what a link says. */
    EVENT_CONTENT, /* `detail` is the next piece of the file that has just been named. */
    EVENT_EXIT,    /* The last. */
    EVENT_TYPES,
};

enum event_effect {
    EFFECT_READ,
    EFFECT_WRITE,
    EFFECT_RENAME,
    EFFECT_DELETE,
    EFFECT_PROBE,
    EFFECT_EXEC,
    EFFECT_CONNECT,
    EFFECT_RESOLVE,
    EFFECT_CLOSE,
    EFFECT_SYSCALL,
    EFFECT_KINDS,
};

enum change {
    CHANGE_CREATED,
    CHANGE_CHANGED,
    CHANGE_DELETED,
    CHANGE_UNKNOWN, /* A folder could not be walked. */
};

/* Those that depend on the host. Every sandbox has the others, or does not start. */
enum protection {
    PROTECTION_LANDLOCK = 1 << 0,
    PROTECTION_SOCKET_FENCE = 1 << 1,  /* Landlock keeps the host's Unix sockets away. */
    PROTECTION_SOCKET_BROKER = 1 << 2, /* The supervisor does. */
    PROTECTION_OTHER_USER = 1 << 3,    /* Root started it, and it runs as nobody. */
    PROTECTION_CGROUP = 1 << 4,
};

enum workspace_trait {
    WORKSPACE_COPIED = 1 << 0,           /* It is a full copy, not an overlay. */
    WORKSPACE_STIFF = 1 << 1,            /* It is an overlay that cannot remove a folder. */
    WORKSPACE_COPIED_BY_CHOICE = 1 << 2, /* It is small, and would have been such an overlay. */
};

/* Every field is 64 bits wide, so that no padding can carry stray memory. */
struct event_head {
    int64_t type;
    int64_t at; /* The monotonic clock. */
    union {
        struct {
            int64_t protections;
            int64_t workspace_traits;
            int64_t pid; /* The server's, as the host numbers it. */
        } ready;
        struct {
            int64_t kind; /* An error_kind. */
        } failed;
        struct {
            int64_t effect;
            int64_t pid;
            int64_t refusal; /* The errno that the call got in place of running, or 0. */
            int64_t truncated;
            int64_t returned; /* `result` is known: what it returned, or minus an errno. */
            int64_t result;
        } syscall;
        struct {
            int64_t lost;
        } gap;
        struct {
            int64_t effect;
            int64_t allowed;
            int64_t connection;
            int64_t sent;
            int64_t received;
        } net;
        struct {
            int64_t kind;
            int64_t mode;
            int64_t size;
            int64_t has_content;
        } change;
        struct {
            int64_t status; /* As wait() gives it. */
            int64_t user_ms;
            int64_t system_ms;
            int64_t max_rss_kib;
            int64_t changes;
        } exit;
    };
    uint64_t sizes[3]; /* Filled in by event_send. */
};

struct event {
    struct event_head head;
    struct span name;
    struct span target;
    struct span detail;
};

/* Blocks until it is written, so no event is ever lost. Stamps it where `at` is 0. */
bool event_send(int fd, const struct event *event);
bool event_send_failure(int fd, const struct error *err);

/* Appends the bytes that event_send would write. */
void event_append(struct buffer *bytes, const struct event *event);

enum event_status {
    EVENT_TAKEN,
    EVENT_INCOMPLETE,
    EVENT_MALFORMED,
};

/* Takes one event off the front of `rest`. Its texts point into those bytes. */
enum event_status event_take(struct span *rest, struct event *event);

/* The error that an EVENT_FAILED carries. Returns false. */
bool event_error(const struct event *event, struct error *err);
