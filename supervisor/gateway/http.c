#include "supervisor/gateway/http.h"

#include <ctype.h>
#include <strings.h>

#define METHOD_MAX 32
#define HEX_DIGITS_MAX 15

static bool is_among(char byte, const char *set)
{
    return byte != '\0' && strchr(set, byte);
}

/* RFC 9112 lets a server take any of these for the space in a request line. */
static bool is_blank(char byte)
{
    return is_among(byte, " \t\v\f\r");
}

static size_t token_size(struct span text)
{
    size_t size = 0;
    while (size < text.size
           && (isalnum((unsigned char)text.data[size])
               || is_among(text.data[size], "!#$%&'*+-.^_`|~")))
        size++;
    return size;
}

/* The text before the first of `ends`, or all of it. */
static struct span before(struct span text, const char *ends)
{
    size_t size = 0;
    while (size < text.size && !is_among(text.data[size], ends))
        size++;
    return span_head(text, size);
}

struct span http_trim(struct span text)
{
    while (text.size > 0 && is_blank(text.data[0]))
        text = span_skip(text, 1);
    while (text.size > 0 && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

static struct span take_word(struct span *rest)
{
    struct span text = http_trim(*rest);
    size_t size = 0;
    while (size < text.size && !is_blank(text.data[size]))
        size++;
    *rest = span_skip(text, size);
    return span_head(text, size);
}

bool http_word_is(struct span text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

bool http_split_url(struct span url, struct span *scheme, struct span *authority)
{
    size_t size = token_size(url);
    if (size == 0 || !span_starts_with(span_skip(url, size), "://"))
        return false;
    *scheme = span_head(url, size);
    *authority = before(span_skip(url, size + strlen("://")), "/?#");
    return true;
}

bool http_read_hex(struct span text, size_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = tolower((unsigned char)text.data[i]);
        if (!isxdigit(digit))
            return false;
        *number = *number << 4 | (size_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return text.size > 0 && text.size <= HEX_DIGITS_MAX;
}

bool http_may_start(struct span bytes)
{
    struct span start = before(span_head(bytes, 2 * METHOD_MAX), "\n");
    struct span method = take_word(&start);
    return token_size(method) == method.size && method.size <= METHOD_MAX;
}

static enum http_status read_request_line(struct http *http, struct span line, struct span *host)
{
    struct span method = take_word(&line);
    if (method.size == 0)
        return HTTP_VALID;
    struct span target = take_word(&line);
    struct span version = span_head(target, 0);
    size_t versions = 0;
    for (; line.size > 0; versions++)
        version = take_word(&line);

    struct span scheme;
    if (!http_word_is(span_head(version, strlen("HTTP/")), "HTTP/")
        || (span_is(method, "PRI") && span_is(version, "HTTP/2.0"))) {
        /* Some servers still take a GET without a version for a whole request. */
        if (span_is(method, "GET"))
            http_split_url(target, &scheme, host);
        return http->expected ? HTTP_INVALID : HTTP_OTHER_PROTOCOL;
    }

    bool tunnels = http_word_is(method, "CONNECT");
    *http = (struct http){ .place = HTTP_FIELDS, .expected = !tunnels };
    if (tunnels)
        *host = target;
    else if (!span_starts_with(target, "/") && !span_is(target, "*")
             && !(http_split_url(target, &scheme, host) && host->size > 0))
        return HTTP_INVALID;
    return versions == 1 ? HTTP_VALID : HTTP_INVALID;
}

static bool read_field(struct http *http, struct span line, struct span *host)
{
    struct span name;
    if (!span_has(line, ':') || !span_split(&line, ':', &name) || name.size == 0
        || token_size(name) != name.size)
        return false;
    struct span value = http_trim(line);
    if (http_word_is(name, "Host"))
        *host = value;
    if (http_word_is(name, "Upgrade"))
        http->expected = false;

    bool framed = http->has_length || http->chunked;
    if (http_word_is(name, "Transfer-Encoding")) {
        http->chunked = true;
        return !framed && http_word_is(value, "chunked");
    }
    if (http_word_is(name, "Content-Length")) {
        int64_t length;
        if (framed || !span_to_count(value, &length))
            return false;
        http->has_length = true;
        http->length = (size_t)length;
    }
    return true;
}

static bool read_inner_line(struct http *http, struct span line, struct span *host)
{
    switch (http->place) {
    case HTTP_FIELDS:
        if (line.size > 0)
            return read_field(http, line, host);
        http->content = http->length;
        http->place = http->chunked ? HTTP_CHUNK_SIZE : HTTP_REQUEST_LINE;
        return true;
    case HTTP_CHUNK_SIZE:
        if (!http_read_hex(http_trim(before(line, ";")), &http->content))
            return false;
        http->place = http->content > 0 ? HTTP_CHUNK_END : HTTP_TRAILERS;
        return true;
    case HTTP_CHUNK_END:
        http->place = HTTP_CHUNK_SIZE;
        return line.size == 0;
    default:
        if (line.size > 0)
            return read_field(http, line, host);
        http->place = HTTP_REQUEST_LINE;
        return true;
    }
}

enum http_status http_read_line(struct http *http, struct span line, struct span *host)
{
    *host = span_of("");
    if (span_ends_with(line, "\r"))
        line.size--;
    enum http_status status = HTTP_VALID;
    if (http->place == HTTP_REQUEST_LINE)
        status = read_request_line(http, line, host);
    else if (!read_inner_line(http, line, host))
        status = HTTP_INVALID;
    return status == HTTP_VALID && span_has(line, '\r') ? HTTP_INVALID : status;
}
