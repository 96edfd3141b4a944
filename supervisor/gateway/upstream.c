#include "supervisor/gateway/upstream.h"

#include "supervisor/gateway/http.h"

#define HTTP_PORT 80

static struct span value_of(const struct list *variables, const char *assignment)
{
    for (size_t i = 0; i < variables->count; i++)
        if (span_starts_with(span_of(variables->items[i]), assignment))
            return http_trim(span_of(variables->items[i] + strlen(assignment)));
    return span_of("");
}

static struct span either(const struct list *variables, const char *first, const char *second)
{
    struct span value = value_of(variables, first);
    return value.size > 0 ? value : value_of(variables, second);
}

static bool is_at_or_below(const char *name, const char *domain)
{
    size_t size = strlen(name);
    size_t suffix = strlen(domain);
    return span_ends_with(span_of(name), domain)
        && (size == suffix || name[size - suffix - 1] == '.');
}

static bool exempts(struct span entry, const struct destination *destination)
{
    if (span_is(entry, "*"))
        return true;
    if (span_has(entry, '/'))
        return !destination->name[0] && address_within(&destination->endpoint.address, entry);

    entry = span_skip(entry, span_starts_with(entry, "*"));
    entry = span_skip(entry, span_starts_with(entry, "."));
    struct destination exempt;
    if (!destination_read(entry, &exempt)
        || (exempt.endpoint.port && exempt.endpoint.port != destination->endpoint.port))
        return false;
    return exempt.name[0] ? is_at_or_below(destination->name, exempt.name)
                          : destination_same_host(&exempt, destination);
}

static bool is_direct(const struct list *variables, const struct destination *destination)
{
    struct span entries = either(variables, "no_proxy=", "NO_PROXY=");
    for (struct span entry; span_split(&entries, ',', &entry);)
        if (exempts(http_trim(entry), destination))
            return true;

    /* To a proxy, loopback would mean its own. */
    return destination->name[0] ? is_at_or_below(destination->name, ADDRESS_LOCALHOST)
                                : address_is_loopback(&destination->endpoint.address);
}

static bool read_url(struct span url, struct upstream *upstream)
{
    struct span scheme = span_of("http");
    struct span authority;
    if (!http_split_url(url, &scheme, &authority))
        span_split(&url, '/', &authority);

    const char *at = memrchr(authority.data, '@', authority.size);
    upstream->credentials = span_head(authority, at ? (size_t)(at - authority.data) : 0);
    struct span host = span_skip(authority, at ? upstream->credentials.size + 1 : 0);
    if (!http_word_is(scheme, "http") || !destination_read(host, &upstream->proxy))
        return false;
    if (upstream->proxy.endpoint.port == 0)
        upstream->proxy.endpoint.port = HTTP_PORT;
    return true;
}

enum upstream_choice upstream_choose(const struct list *variables,
                                     const struct destination *destination,
                                     struct upstream *upstream)
{
    struct span url = destination->endpoint.port == HTTP_PORT
        ? either(variables, "http_proxy=", "HTTP_PROXY=")
        : either(variables, "https_proxy=", "HTTPS_PROXY=");
    if (url.size == 0)
        url = either(variables, "all_proxy=", "ALL_PROXY=");
    if (url.size == 0 || is_direct(variables, destination))
        return UPSTREAM_NONE;
    return read_url(url, upstream) ? UPSTREAM_CHOSEN : UPSTREAM_UNSUPPORTED;
}

static void append_unescaped(struct buffer *out, struct span text)
{
    while (text.size > 0) {
        size_t byte;
        bool escaped = text.size >= 3 && text.data[0] == '%'
            && http_read_hex(span_head(span_skip(text, 1), 2), &byte);
        buffer_append_byte(out, (char)(escaped ? byte : (uint8_t)text.data[0]));
        text = span_skip(text, escaped ? 3 : 1);
    }
}

/* The supervisor does not link libsodium, which does this for the other programs. */
static void append_base64(struct buffer *out, struct span bytes)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    for (; bytes.size > 0; bytes = span_skip(bytes, 3)) {
        size_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < bytes.size ? (uint8_t)bytes.data[i] : 0);
        for (size_t i = 0; i < 4; i++)
            buffer_append_byte(out, digits[i <= bytes.size ? (group >> (18 - 6 * i)) & 63 : 64]);
    }
}

void upstream_request(const struct upstream *upstream, const struct destination *destination,
                      struct buffer *out)
{
    struct authority authority = destination_format(destination);
    buffer_format(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", authority.text, authority.text);
    if (upstream->credentials.size > 0) {
        AUTO(buffer_free) struct buffer plain = { 0 };
        append_unescaped(&plain, upstream->credentials);
        if (!span_has(upstream->credentials, ':'))
            buffer_append_byte(&plain, ':');
        buffer_append_string(out, "Proxy-Authorization: Basic ");
        append_base64(out, buffer_span(&plain));
        buffer_append_string(out, "\r\n");
    }
    buffer_append_string(out, "\r\n");
}

enum net_reason upstream_verdict(struct span reply)
{
    struct span version;
    int64_t status;
    if (!span_split(&reply, ' ', &version) || !span_starts_with(version, "HTTP/1.")
        || !span_to_count(span_head(reply, 3), &status))
        return NET_PROXY_REFUSED;
    if (status == 407)
        return NET_PROXY_AUTHENTICATION;
    return status / 100 == 2 ? NET_FINE : NET_PROXY_REFUSED;
}
