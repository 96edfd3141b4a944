/* Finds the server name in a TLS ClientHello (RFC 8446 and RFC 6066), however it is cut up. */
#pragma once

#include "common/buffer.h"

/* A zeroed one awaits the first record. */
struct hello {
    size_t taken;          /* How many bytes of records have gone into `message`. */
    struct buffer message; /* The records' contents, joined. */
};

enum hello_status {
    HELLO_INCOMPLETE,
    HELLO_COMPLETE,
    HELLO_INVALID,
};

/* Whether a stream that starts with these bytes, one or more, is or may yet be TLS. */
bool hello_may_start(struct span bytes);

/* `records` is the whole stream so far. A complete hello gives `name`, empty if it has none. */
enum hello_status hello_read(struct hello *hello, struct span records, struct span *name);
