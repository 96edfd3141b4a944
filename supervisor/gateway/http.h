/*
 * Follows a client's side of HTTP/1 (RFC 9112) line by line: far enough to see which hosts each
 * request names, and where the next one starts. What two readers could frame differently is
 * invalid.
 */
#pragma once

#include "common/span.h"

enum http_place {
    HTTP_REQUEST_LINE,
    HTTP_FIELDS,
    HTTP_CHUNK_SIZE,
    HTTP_CHUNK_END,
    HTTP_TRAILERS,
};

/* A zeroed one awaits the first request. */
struct http {
    enum http_place place;
    size_t content; /* Bytes before the next line. The caller passes over them and counts down. */
    bool expected;  /* Only a request may follow: there has been one, and it asked for no switch. */

    /* What the fields have said so far. */
    size_t length;
    bool has_length;
    bool chunked;
};

enum http_status {
    HTTP_VALID,
    HTTP_INVALID,
    HTTP_OTHER_PROTOCOL,
};

/* Whether what comes next may be another protocol. */
static inline bool http_may_switch(const struct http *http)
{
    return http->place == HTTP_REQUEST_LINE && !http->expected;
}

/* Whether a line that starts with these bytes is or may yet be a request line. */
bool http_may_start(struct span bytes);

/* Takes a line without its line feed. `host` is what it names, and empty if that is nothing. */
enum http_status http_read_line(struct http *http, struct span line, struct span *host);

/* The text without blanks at either end. */
struct span http_trim(struct span text);

/* Like span_is, in any case. */
bool http_word_is(struct span text, const char *word);

/* The authority of SCHEME://AUTHORITY/PATH, and the scheme. False for any other text. */
bool http_split_url(struct span url, struct span *scheme, struct span *authority);

/* Reads hexadecimal digits and nothing else. */
bool http_read_hex(struct span text, size_t *number);
