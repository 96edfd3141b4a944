/* A call as either tracer has captured it, and the events that it makes. Nothing here does I/O. */
#pragma once

#include "supervisor/filter/calls.h"

#include <sys/socket.h>

#define CAPTURE_FOLDER_MAX (64 * KIB)
#define CAPTURE_ARGV_MAX (128 * KIB)

struct socket_address {
    struct sockaddr_storage bytes;
    socklen_t size; /* 0 where it could not be read. */
};

struct captured_path {
    struct buffer text;   /* As the server wrote it. */
    struct buffer folder; /* Where a relative one starts. Empty if that is no file. */
};

/* What the registers and the kernel say of a call. */
struct call_facts {
    const struct judged_call *row; /* NULL for a refused call that has none. */
    int64_t at;
    int64_t pid;
    uint64_t open_flags;
    int refusal;
    bool returned;
    int64_t result;
    bool argv_cut;
    bool memory_unread; /* It named something in memory that could not be read. */
    bool folder_unread; /* It started at a folder whose path could not be found. */
};

/* Zeroed, it is empty. It is reused from call to call. */
struct capture {
    struct call_facts facts;
    struct buffer name; /* Of a call without a row. */
    struct captured_path target;
    struct captured_path source; /* Or, as `text` alone, what a link says or an argv. */
    struct socket_address *addresses;
    size_t address_count;
};

void capture_reset(struct capture *capture, struct call_facts facts);

/* Keeps as much as the kernel would look at. */
void capture_add_address(struct capture *capture, struct span bytes);

/* The file name in a Unix address. It is empty for an abstract one, or another family. */
struct span socket_address_path(const struct socket_address *address);

/* Appends /a/b/c for /c/b/a: the names that were met on the way up from a file. */
void decode_climbed(struct span names, struct buffer *out);

/* Appends ADDRESS:PORT, an absolute path or @NAME. */
void decode_address(const struct capture *capture, const struct socket_address *address,
                    struct buffer *out);

/* Appends its events as the proxy reads them: none, or one for each target, and perhaps a gap. */
void decode_call(const struct capture *capture, struct buffer *events);

void decode_gap(const char *reason, uint64_t lost, struct buffer *events);
