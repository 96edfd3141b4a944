/*
 * A minimal MCP server, which reads requests only as conversation.py spells them: server RESULTS
 * [N]
 *
 * The tool `echo` returns its message, and `open` opens a file many times. Any other request gets
 * the next line of REPLIES. With N, replies to such calls wait until there are N of
 * them.
 */
#include "tests/bench/helpers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOM (64 << 20)

static struct bytes replies;
static struct bytes output;

/* Takes `prefix` off the text, if it is there. */
static bool take(struct bytes *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0)
        return false;
    *text = (struct bytes){ text->data + size, text->size - size };
    return true;
}

/* Takes all up to the next `end` off the text, and returns what came before it. */
static struct bytes take_until(struct bytes *text, char end)
{
    char *found = memchr(text->data, end, text->size);
    if (!found)
        errx(1, "a request or a reply is cut short");
    struct bytes part = { text->data, (size_t)(found - text->data) };
    *text = (struct bytes){ found + 1, text->size - part.size - 1 };
    return part;
}

static void put(struct bytes text)
{
    if (text.size > ROOM - output.size)
        errx(1, "the replies are too long");
    memcpy(output.data + output.size, text.data, text.size);
    output.size += text.size;
}

static void put_string(const char *text)
{
    put((struct bytes){ (char *)text, strlen(text) });
}

/* The arguments go on as in /etc/hosts","times":1000 */
static void open_file(struct bytes arguments)
{
    struct bytes path = take_until(&arguments, '"');
    path.data[path.size] = '\0';
    take_until(&arguments, ':');
    for (long times = strtol(arguments.data, NULL, 10); times > 0; times--) {
        int fd = open(path.data, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            err(1, "cannot open %s", path.data);
        close(fd);
    }
}

static void begin_reply(struct bytes id)
{
    put_string("{\"jsonrpc\":\"2.0\",\"id\":");
    put(id);
    put_string(",\"result\":{\"content\":[");
}

/* True if the reply may wait. */
static bool answer(struct bytes request)
{
    struct bytes id = take_until(&request, ',');
    bool is_call = take(&request, "\"method\":\"tools/call\",\"params\":{\"name\":");
    if (take(&request, "\"echo\",\"arguments\":{\"message\":")) {
        begin_reply(id);
        put_string("{\"type\":\"text\",\"text\":");
        put((struct bytes){ request.data, request.size - strlen("}}}") });
        put_string("}]}}\n");
        return false;
    }
    if (take(&request, "\"open\",\"arguments\":{\"path\":\"")) {
        open_file(request);
        begin_reply(id);
        put_string("]}}\n");
        return false;
    }
    put(take_until(&replies, '\n'));
    put_string("\n");
    return is_call;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: server REPLIES [N]");
    replies = map_file(argv[1], 0);
    output.data = map_room(ROOM, 0).data;
    long together = argc > 2 ? strtol(argv[2], NULL, 10) : 1, waiting = 0;

    static char input[1 << 20];
    setvbuf(stdin, input, _IOFBF, sizeof input);
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;) {
        struct bytes request = { line, (size_t)size - 1 };
        if (!take(&request, "{\"jsonrpc\":\"2.0\",\"id\":"))
            continue;
        if (answer(request) && ++waiting < together)
            continue;
        write_all(STDOUT_FILENO, output.data, output.size);
        output.size = 0;
        waiting = 0;
    }
    free(line);
    return 0;
}
