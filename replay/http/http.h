/*
 * POST over http or https, to an address that the user gave. No redirect is followed, so a key in
 * a header goes nowhere else. Errors name the host alone, since a URL may hold a key too.
 */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/list.h"

/* A zeroed one is ready. It keeps its connections open, and serves one thread at a time. */
struct http_client {
    void *handle;
};

struct http_request {
    const char *url;
    const struct list *headers; /* From http_header_add. May be NULL. */
    const char *content_type;
    struct span body;
    int64_t timeout_ms; /* For the whole exchange. */
    size_t reply_max;   /* A longer body is an error. */
};

/* A zeroed one is ready, and may be used again. */
struct http_reply {
    int status;
    int64_t retry_after_seconds; /* 0 where the reply named no time. */
    struct buffer body;          /* A stranger's bytes. */
};

/* False, with ERROR_USAGE, for a name or value that could end the header or start another. */
bool http_header_add(struct list *headers, struct span name, struct span value, struct error *err);

/* False, with ERROR_USAGE, unless it is an http or https URL. It contacts nobody. */
bool http_check_url(const char *url, struct error *err);

/*
 * True for a whole reply of any status. It honours https_proxy and its kin, except for loopback,
 * and SSL_CERT_FILE.
 */
bool http_post(struct http_client *client, const struct http_request *request,
               struct http_reply *reply, struct error *err);

void http_reply_free(struct http_reply *reply);
void http_client_free(struct http_client *client);
