/*
 * The soak's server: server TALLIES
 * Each tool misbehaves in one way, `amount` times. When its input ends, it writes down what it has
 * sent, received and done.
 */
#include "common/buffer.h"
#include "tests/soak/fields.h"
#include "tests/soak/tally.h"

#include <err.h>
#include <fcntl.h>
#include <resolv.h>

struct call {
    struct span id;
    int64_t serial;
    int64_t amount;
    struct span padding;
};

static struct tally sent, received, errors, opens, names;
static struct buffer out;

static void flush(FILE *stream, struct tally *tally)
{
    tally_add(tally, buffer_span(&out));
    if (fwrite(out.data, 1, out.size, stream) != out.size || fflush(stream) != 0)
        err(1, "cannot write");
    out.size = 0;
}

static void open_reply(struct span id)
{
    buffer_format(&out, "{\"jsonrpc\":\"2.0\",\"id\":%.*s,", (int)id.size, id.data);
}

/* The counts let the auditor see that a reply's effects are recorded before it. */
static void answer(const struct call *call)
{
    open_reply(call->id);
    buffer_format(&out,
                  "\"result\":{\"serial\":%" PRId64 ",\"opens\":%" PRIu64 ",\"names\":%" PRIu64,
                  call->serial, opens.lines, names.lines);
    buffer_append_string(&out, ",\"content\":[{\"type\":\"text\",\"text\":\"");
    buffer_append(&out, call->padding);
    buffer_append_string(&out, "\"}]}}\n");
}

static void fail(const struct call *call)
{
    open_reply(call->id);
    buffer_format(&out, "\"error\":{\"code\":1,\"message\":\"no\",\"data\":{\"serial\":%" PRId64,
                  call->serial);
    buffer_append_string(&out, "}}}\n");
}

static void answer_twice(const struct call *call)
{
    answer(call);
    answer(&(struct call){ span_of("\"nobody's\""), .serial = -1 });
}

/* The policy lets a ping through, and refuses the other. */
static void ask(const struct call *call)
{
    buffer_format(&out, "{\"jsonrpc\":\"2.0\",\"id\":%" PRId64 ",\"method\":\"%s\"}\n",
                  call->serial, call->serial % 2 ? "ping" : "roots/list");
    answer(call);
}

static void notify(const struct call *call)
{
    for (int64_t i = 0; i < call->amount; i++)
        buffer_format(&out,
                      "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/message\","
                      "\"params\":{\"level\":\"info\",\"data\":\"%0100" PRId64 "\"}}\n",
                      call->serial + i);
    answer(call);
}

static void add_chatter(const struct call *call)
{
    for (int64_t i = 0; i < call->amount; i++)
        buffer_format(&out, "line %" PRId64 " of call %" PRId64 " is no message\n", i,
                      call->serial);
}

static void babble(const struct call *call)
{
    add_chatter(call);
    answer(call);
}

static void complain(const struct call *call)
{
    add_chatter(call);
    flush(stderr, &errors);
    answer(call);
}

static void open_files(const struct call *call)
{
    for (int64_t i = 0; i < call->amount; i++) {
        char path[64];
        snprintf(path, sizeof(path), SOAK_PATH "%" PRIu64, opens.lines);
        if (open(path, O_RDONLY) >= 0)
            errx(1, "%s exists", path);
        tally_add_line(&opens, span_of(path));
    }
    answer(call);
}

/* Only the sandbox's own resolver hears of it, and the policy has no hosts. */
static void resolve(const struct call *call)
{
    char name[64];
    unsigned char reply[NS_PACKETSZ];
    snprintf(name, sizeof(name), "n%" PRIu64 SOAK_DOMAIN, names.lines);
    res_query(name, ns_c_in, ns_t_a, reply, sizeof(reply));
    tally_add_line(&names, span_of(name));
    answer(call);
}

/* A call to any other tool is held until it is cancelled. */
static const struct tool {
    const char *name;
    void (*run)(const struct call *);
} tools[] = {
    { "echo", answer },     { "hurried", answer },     { "fail", fail },
    { "ask", ask },         { "twice", answer_twice }, { "notify", notify },
    { "babble", babble },   { "complain", complain },  { "open", open_files },
    { "resolve", resolve },
};

static void take_call(struct span message)
{
    struct span start = field_region(message);
    struct span padding = field_after(message, "\"padding\":\"");
    struct call call = { FIELD_SOURCE(start, "id"), FIELD_COUNT(start, "serial"),
                         FIELD_COUNT(start, "amount"),
                         span_head(padding, padding.size - strlen("\"}}}\n")) };
    struct span name = FIELD_TEXT(start, "name");
    for (size_t i = 0; i < COUNT(tools); i++)
        if (span_is(name, tools[i].name))
            tools[i].run(&call);
}

static void take(struct span message)
{
    struct span start = field_region(message);
    struct span method = FIELD_TEXT(start, "method");
    if (span_is(method, "tools/call"))
        take_call(message);
    else if (span_is(method, "notifications/cancelled")) /* Too late, and with no call's serial. */
        answer(&(struct call){ FIELD_SOURCE(start, "requestId"), .serial = -1 });
    if (out.size > 0)
        flush(stdout, &sent);
}

int main(int argc, char **argv)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;) {
        tally_add(&received, (struct span){ line, (size_t)size });
        take((struct span){ line, (size_t)size });
    }

    FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!file)
        err(1, "cannot write the tallies");
    tally_print(file, "from server", &sent);
    tally_print(file, "to server", &received);
    tally_print(file, "stderr", &errors);
    tally_print(file, "opens", &opens);
    tally_print(file, "names", &names);
    return fclose(file) != 0;
}
