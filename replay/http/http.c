#include "replay/http/http.h"

#include "common/memory.h"
#include "common/text.h"
#include "replay/http/curl.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <strings.h>

#define CONNECT_TIMEOUT_MS 15000L

struct exchange {
    const struct curl_library *curl;
    const struct http_request *request;
    struct http_reply *reply;
    char *host;
    struct curl_slist *headers;
    bool overflowed;
    char problem[CURL_ERROR_SIZE];
};

static void exchange_free(struct exchange *exchange)
{
    free(exchange->host);
    if (exchange->headers)
        exchange->curl->slist_free_all(exchange->headers);
}

static bool is_token(struct span name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i])
            && !span_has(span_of("!#$%&'*+-.^_`|~"), name.data[i]))
            return false;
    return name.size > 0;
}

bool http_header_add(struct list *headers, struct span name, struct span value, struct error *err)
{
    if (!is_token(name)) {
        error_store(err, ERROR_USAGE,
                    "an HTTP header's name is empty or has a forbidden character");
        return error_advise(err, "Use letters, digits and dashes.");
    }
    for (size_t i = 0; i < value.size; i++) {
        if (iscntrl((unsigned char)value.data[i]) && value.data[i] != '\t') {
            error_store(err, ERROR_USAGE, "the header %.*s has a line break or a control character",
                        (int)name.size, name.data);
            return error_advise(err, "Remove it; a pasted key often ends in one.");
        }
    }
    /* To libcurl, "Name:" removes a header and "Name;" sends an empty one. */
    value = span_trim(value);
    list_take(headers,
              string_format("%.*s%s%.*s", (int)name.size, name.data, value.size ? ": " : ";",
                            (int)value.size, value.data));
    return true;
}

/* Reads the host as libcurl will. The caller frees it. */
static char *host_of(const struct curl_library *curl, const char *url, struct error *err)
{
    CURLU *parts = curl->url();
    char *found = NULL;
    bool is_http = strncasecmp(url, "http://", 7) == 0 || strncasecmp(url, "https://", 8) == 0;
    if (is_http && parts && curl->url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK)
        curl->url_get(parts, CURLUPART_HOST, &found, 0);
    curl->url_cleanup(parts);
    if (!found) {
        error_store(err, ERROR_USAGE, "the endpoint is not an http or https URL");
        error_store_recovery(err, "Write it in full, such as http://localhost:8080/v1.");
        return NULL;
    }
    char *host = string_copy(found);
    curl->free(found);
    return host;
}

bool http_check_url(const char *url, struct error *err)
{
    const struct curl_library *curl = curl_library_load(err);
    AUTO_FREE char *host = curl ? host_of(curl, url, err) : NULL;
    return host != NULL;
}

static bool is_loopback(const char *host)
{
    struct in_addr address;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0
        || (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static size_t receive(const char *data, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    struct buffer *body = &exchange->reply->body;
    if (size * count > exchange->request->reply_max - body->size) {
        exchange->overflowed = true;
        return 0;
    }
    buffer_append(body, (struct span){ data, size * count });
    return size * count;
}

static void add_header(struct exchange *exchange, const char *line)
{
    exchange->headers = exchange->curl->slist_append(exchange->headers, line);
    if (!exchange->headers)
        memory_fail();
}

static void configure(struct exchange *exchange, CURL *handle)
{
    const struct http_request *request = exchange->request;
    AUTO_FREE char *type = string_format("Content-Type: %s", request->content_type);
    add_header(exchange, type);
    add_header(exchange, "Expect:");
    for (size_t i = 0; request->headers && i < request->headers->count; i++)
        add_header(exchange, request->headers->items[i]);

    __typeof__(curl_easy_setopt) *set = exchange->curl->easy_setopt;
    set(handle, CURLOPT_URL, request->url);
    set(handle, CURLOPT_FOLLOWLOCATION, 0L);
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_USERAGENT, "bellglass/" BELLGLASS_VERSION);
    set(handle, CURLOPT_HTTPHEADER, exchange->headers);
    set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
    set(handle, CURLOPT_POSTFIELDS, request->body.size ? request->body.data : "");
    set(handle, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    set(handle, CURLOPT_TIMEOUT_MS, (long)(request->timeout_ms > 0 ? request->timeout_ms : 1));
    set(handle, CURLOPT_WRITEFUNCTION, receive);
    set(handle, CURLOPT_WRITEDATA, exchange);
    set(handle, CURLOPT_ERRORBUFFER, exchange->problem);
    if (is_loopback(exchange->host))
        set(handle, CURLOPT_PROXY, "");
    const char *authorities = getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        set(handle, CURLOPT_CAINFO, authorities);
}

static bool explain(const struct exchange *exchange, CURLcode code, struct error *err)
{
    if (exchange->overflowed) {
        error_store(err, ERROR_HOST, "%s sent a reply of more than %zu bytes", exchange->host,
                    exchange->request->reply_max);
        return error_advise(err, "Check that the endpoint is the right service.");
    }
    /* libcurl quotes what the peer sent, such as the names in a certificate. */
    AUTO(buffer_free) struct buffer cause = { 0 };
    text_append_safe(
        &cause,
        span_of(exchange->problem[0] ? exchange->problem : exchange->curl->easy_strerror(code)));
    error_store(err, ERROR_HOST, "no reply from %s: %s", exchange->host, buffer_string(&cause));
    err->number = code == CURLE_OPERATION_TIMEDOUT ? ETIMEDOUT : 0;
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return error_advise(err, "For a private authority, name its certificate in SSL_CERT_FILE.");
    return error_advise(err, "Check the endpoint's address, and that the service is running.");
}

bool http_post(struct http_client *client, const struct http_request *request,
               struct http_reply *reply, struct error *err)
{
    buffer_clear(&reply->body);
    *reply = (struct http_reply){ .body = reply->body };
    const struct curl_library *curl = curl_library_load(err);
    AUTO(exchange_free) struct exchange exchange = { curl, request, .reply = reply };
    exchange.host = curl ? host_of(curl, request->url, err) : NULL;
    if (!exchange.host)
        return false;
    if (!client->handle)
        client->handle = curl->easy_init();
    if (!client->handle)
        memory_fail();

    configure(&exchange, client->handle);
    CURLcode code = curl->easy_perform(client->handle);
    long status = 0;
    curl_off_t wait = 0;
    curl->easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
    curl->easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &wait);
    curl->easy_reset(client->handle); /* Its options point into this frame. */
    if (code != CURLE_OK)
        return explain(&exchange, code, err);
    reply->status = (int)status;
    reply->retry_after_seconds = wait > 0 ? wait : 0;
    return true;
}

void http_reply_free(struct http_reply *reply)
{
    buffer_free(&reply->body);
}

void http_client_free(struct http_client *client)
{
    struct error unused;
    const struct curl_library *curl = client->handle ? curl_library_load(&unused) : NULL;
    if (curl)
        curl->easy_cleanup(client->handle);
    client->handle = NULL;
}
