/* The gateway's limits that need a network namespace, in which no look-up can leave. */
#include "common/io.h"
#include "common/memory.h"
#include "supervisor/gateway/dial.h"
#include "tests/unit/gateway_sample.h"
#include "tests/unit/support/repeat.h"

#include <arpa/inet.h>
#include <pthread.h>

struct mock_proxy {
    int listener;
    const char *head;
};

static void *answer_connect(void *context)
{
    const struct mock_proxy *proxy = context;
    AUTO_CLOSE int fd = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC);
    AUTO(buffer_free) struct buffer request = { 0 };
    while (!span_ends_with(buffer_span(&request), "\r\n\r\n")
           && io_read_some(fd, &request, KIB) > 0)
        continue;
    io_write_all(fd, proxy->head, strlen(proxy->head));
    return NULL;
}

TEST(head_of_an_upstream_proxy_holds_up_to_its_size)
{
    struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0);
    ck_assert(listen(listener, 1) == 0);
    ck_assert(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) })
              == 0);
    AUTO(list_free) struct list variables = { 0 };
    list_take(&variables,
              string_format("HTTPS_PROXY=http://127.0.0.1:%d", ntohs(address.sin_port)));
    AUTO(routes_free) struct routes routes = sample_routes("remote.test:443");
    struct destination destination = sample_destination("remote.test:443");

    for (size_t more = 0; more <= 1; more++) {
        struct mock_proxy proxy = { listener,
                                    padded("HTTP/1.1 200 OK\r\nX: <x>\r\n\r\n", 16 * KIB + more) };
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, answer_connect, &proxy), 0);
        struct dial_result result = dial_destination(&routes, &variables, &destination);
        ck_assert_int_eq(result.reason, more ? NET_PROXY_REFUSED : NET_FINE);
        pthread_join(thread, NULL);
        close_fd(&result.socket);
    }
}
