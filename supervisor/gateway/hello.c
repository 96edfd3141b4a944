#include "supervisor/gateway/hello.h"

#include "supervisor/gateway/cursor.h"

enum {
    RECORD_FIRST_TYPE = 20,
    RECORD_HANDSHAKE = 22,
    RECORD_LAST_TYPE = 24,
    MAJOR_VERSION = 3,
    CLIENT_HELLO = 1,
    RANDOM_SIZE = 32,
    EXTENSION_SERVER_NAME = 0,
    NAME_TYPE_HOST = 0,
};

/* Any type of record counts, because some servers pass over an alert that precedes the hello. */
bool hello_may_start(struct span bytes)
{
    return bytes.data[0] >= RECORD_FIRST_TYPE && bytes.data[0] <= RECORD_LAST_TYPE
        && (bytes.size == 1 || bytes.data[1] == MAJOR_VERSION);
}

/* A second name, here or in a second extension, could be the one that the remote goes by. */
static bool read_only_name(struct span extension, struct span *name)
{
    struct cursor outer = { .rest = extension };
    struct cursor list = { .rest = cursor_counted(&outer, 2) };
    if (name->size > 0 || cursor_number(&list, 1) != NAME_TYPE_HOST)
        return false;
    *name = cursor_counted(&list, 2);
    return name->size > 0 && list.rest.size == 0 && outer.rest.size == 0;
}

static bool read_body(struct span bytes, struct span *name)
{
    struct cursor body = { .rest = bytes };
    cursor_bytes(&body, 2 + RANDOM_SIZE); /* The version, too. */
    cursor_counted(&body, 1);             /* The session. */
    cursor_counted(&body, 2);             /* Cipher suites. */
    cursor_counted(&body, 1);             /* Compression methods. */

    *name = span_of("");
    struct cursor extensions = { .rest = body.rest.size ? cursor_counted(&body, 2) : body.rest };
    while (extensions.rest.size > 0) {
        size_t type = cursor_number(&extensions, 2);
        struct span extension = cursor_counted(&extensions, 2);
        if (type == EXTENSION_SERVER_NAME && !read_only_name(extension, name))
            return false;
    }
    return !extensions.overrun && !body.overrun && body.rest.size == 0;
}

enum hello_status hello_read(struct hello *hello, struct span records, struct span *name)
{
    for (;;) {
        struct cursor record = { .rest = span_skip(records, hello->taken) };
        size_t type = cursor_number(&record, 1);
        cursor_bytes(&record, 2); /* The version. */
        if (!record.overrun && type != RECORD_HANDSHAKE)
            return HELLO_INVALID;
        struct span fragment = cursor_counted(&record, 2);
        if (record.overrun)
            return HELLO_INCOMPLETE;
        hello->taken = records.size - record.rest.size;
        buffer_append(&hello->message, fragment);

        struct cursor message = { .rest = buffer_span(&hello->message) };
        if (fragment.size == 0 || cursor_number(&message, 1) != CLIENT_HELLO)
            return HELLO_INVALID;
        struct span body = cursor_counted(&message, 3);
        if (!message.overrun)
            return message.rest.size == 0 && read_body(body, name) ? HELLO_COMPLETE : HELLO_INVALID;
    }
}
