#include "tests/unit/support/provider.h"

#include "common/io.h"
#include "tests/unit/support/test.h"

#include <arpa/inet.h>
#include <stdio.h>

static bool is_whole(struct buffer *request)
{
    const char *text = buffer_string(request);
    const char *length = strstr(text, "Content-Length: "), *end = strstr(text, "\r\n\r\n");
    return length && end && strlen(end + 4) >= strtoul(strchr(length, ' '), NULL, 10);
}

static void write_reply(const char *line, struct buffer *out)
{
    const char *body = strstr(line, "\n\n");
    if (!body || span_starts_with(span_of(line), "HTTP/"))
        buffer_append_string(out, line);
    else
        buffer_format(
            out, "HTTP/1.1 %.3s Said%.*s\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
            line, (int)(body - line - 3), line + 3, strlen(body + 2), body + 2);
}

static void *serve(void *context)
{
    struct provider *provider = context;
    for (const char *const *line = provider->script;; line += line[1] != NULL) {
        AUTO_CLOSE int fd = accept4(provider->fd, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            return NULL;
        AUTO(buffer_free) struct buffer request = { 0 }, reply = { 0 };
        while (!is_whole(&request) && io_read_some(fd, &request, 64 * KIB) > 0)
            continue;
        list_add(&provider->requests, buffer_string(&request));
        write_reply(*line, &reply);
        io_write_all(fd, reply.data, reply.size);
    }
}

void provider_start(struct provider *provider, const char *const *script)
{
    struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t size = sizeof(address);
    *provider = (struct provider){ script, .fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0) };
    ck_assert(bind(provider->fd, (struct sockaddr *)&address, size) == 0);
    ck_assert(listen(provider->fd, 64) == 0);
    ck_assert(getsockname(provider->fd, (struct sockaddr *)&address, &size) == 0);
    snprintf(provider->url, sizeof(provider->url), "http://127.0.0.1:%d/v1",
             ntohs(address.sin_port));
    ck_assert(!script || pthread_create(&provider->thread, NULL, serve, provider) == 0);
}

void provider_stop(struct provider *provider)
{
    shutdown(provider->fd, SHUT_RDWR);
    if (provider->script)
        pthread_join(provider->thread, NULL);
    close_fd(&provider->fd);
    list_free(&provider->requests);
}
