/* The HTTP client, against a provider on loopback. */
#include "common/io.h"
#include "common/memory.h"
#include "replay/http/http.h"
#include "tests/unit/support/test.h"

#include <arpa/inet.h>
#include <pthread.h>

/* A listener on loopback, which gives one fixed reply to one request. */
struct peer {
    int fd;
    const char *reply;
    struct buffer request;
    struct http_reply got;
    struct error err;
};

static void peer_free(struct peer *peer)
{
    buffer_free(&peer->request);
    http_reply_free(&peer->got);
}

static void *serve(void *context)
{
    struct peer *peer = context;
    AUTO_CLOSE int fd = accept(peer->fd, NULL, NULL);
    while (!span_ends_with(buffer_span(&peer->request), "{}"))
        if (io_read_some(fd, &peer->request, KIB) <= 0)
            return NULL;
    io_write_all(fd, peer->reply, strlen(peer->reply));
    return NULL;
}

/* Without a reply, the listener never accepts. */
static bool post(struct peer *peer, const struct list *headers)
{
    struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t size = sizeof(address);
    AUTO_CLOSE int fd = peer->fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 1) == 0);
    ck_assert(getsockname(fd, (struct sockaddr *)&address, &size) == 0);
    AUTO_FREE char *url = string_format("http://127.0.0.1:%d/v1?key=k3y", ntohs(address.sin_port));

    pthread_t thread;
    bool answers = peer->reply && pthread_create(&thread, NULL, serve, peer) == 0;
    AUTO(http_client_free) struct http_client client = { 0 };
    struct http_request request = {
        url, headers, "application/json", span_of("{}"), answers ? 20000 : 20, .reply_max = 8,
    };
    bool done = http_post(&client, &request, &peer->got, &peer->err);
    if (answers)
        pthread_join(thread, NULL);
    return done;
}

TEST(post_carries_headers_and_returns_any_status)
{
    AUTO(peer_free)
    struct peer peer = {
        .reply = "HTTP/1.1 429 Slow\r\nRetry-After: 7\r\nContent-Length: 8\r\n\r\ntoo fast",
    };
    AUTO(list_free) struct list headers = { 0 };
    ck_assert(http_header_add(&headers, span_of("X-Key"), span_of(" dummy "), &peer.err));
    setenv("http_proxy", "unusable://", 1);

    ck_assert(post(&peer, &headers));
    assert_contains(buffer_string(&peer.request), "POST /v1?key=k3y HTTP/1.1\r\n");
    assert_contains(buffer_string(&peer.request), "\r\nX-Key: dummy\r\n");
    assert_contains(buffer_string(&peer.request), "\r\nContent-Type: application/json\r\n");
    ck_assert_int_eq(peer.got.status, 429);
    ck_assert_int_eq(peer.got.retry_after_seconds, 7);
    assert_span_is(buffer_span(&peer.got.body), "too fast");
}

TEST(redirect_is_not_followed)
{
    AUTO(peer_free)
    struct peer peer = {
        .reply = "HTTP/1.1 307 Moved\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n",
    };
    ck_assert(post(&peer, NULL));
    ck_assert_int_eq(peer.got.status, 307);
}

TEST(long_reply_is_refused)
{
    AUTO(peer_free) struct peer peer = { .reply = "HTTP/1.1 200 OK\r\n\r\nnine byte" };
    ck_assert(!post(&peer, NULL));
    assert_contains(peer.err.message, "more than 8 bytes");
}

TEST(silence_times_out_without_showing_the_url)
{
    AUTO(peer_free) struct peer peer = { 0 };
    ck_assert(!post(&peer, NULL));
    ck_assert_int_eq(peer.err.number, ETIMEDOUT);
    ck_assert_ptr_null(strstr(peer.err.message, "k3y"));
}

TEST(header_cannot_start_another)
{
    static const char *const bad[][2] = {
        { "A", "b\r\nC: d" }, { "A", "b\n" }, { "A: b", "c" }, { "A\n", "b" }, { "", "b" },
    };
    struct error err;
    struct list headers = { 0 };
    for (size_t i = 0; i < COUNT(bad); i++)
        ck_assert(!http_header_add(&headers, span_of(bad[i][0]), span_of(bad[i][1]), &err));
    ck_assert(!http_header_add(&headers, span_of("A"), (struct span){ "b\0c", 3 }, &err));
    ck_assert_uint_eq(headers.count, 0);
}

TEST(only_http_and_https_are_urls)
{
    static const char *const bad[] = {
        "file:///a", "ftp://a.test/", "a.test:80", "http://", "http://a.test/\r\nX: y", "",
    };
    struct error err;
    ck_assert(http_check_url("HTTPS://a.test:4318/v1", &err));
    for (size_t i = 0; i < COUNT(bad); i++) {
        ck_assert_msg(!http_check_url(bad[i], &err), "%s", bad[i]);
        ck_assert_int_eq(err.kind, ERROR_USAGE);
    }
}
