/*
 * The soak's client: client CALLS SEED PADDING_MAX COMMAND...
 * It makes a seeded mix of calls, and exits 1 at the first reply that is not its call's own. At the
 * end of each round nothing is in flight. It then prints a line, and waits for one on stdin, so
 * that the processes can be measured. Last come its tallies.
 */
#include "common/io.h"
#include "tests/bench/helpers.h"
#include "tests/soak/fields.h"
#include "tests/soak/tally.h"

#include <poll.h>
#include <signal.h>

#define ROUNDS 10
#define SLOTS 64
#define PATIENCE_MS 60000

enum ends {
    BY_RESULT = 1,
    BY_ERROR = 2,
    BY_DENIAL = 4,
    BY_TIMEOUT = 8,
    BY_CANCELLING = 16,
};

/* `share` is in 100,000 calls. The amount and the padding are anything up to those given. */
static const struct kind {
    const char *tool;
    uint32_t share;
    unsigned ends;
    uint32_t amount;
    uint32_t padding;
    uint32_t stall_ms; /* For which the client reads nothing, once the call is sent. */
} kinds[] = {
    { "echo", 68000, BY_RESULT, .padding = 200 },
    { "echo", 60, BY_RESULT, .padding = 256 * KIB },
    { "echo", 4, BY_RESULT, .padding = 6 * MIB }, /* More than the journal holds. */
    { "echo", 20, BY_RESULT, .stall_ms = 30 },
    { "fail", 6000, .ends = BY_ERROR },
    { "forbidden", 6000, .ends = BY_DENIAL },
    { "slow", 2000, .ends = BY_TIMEOUT },
    { "hurried", 3000, .ends = BY_RESULT | BY_TIMEOUT },
    { "held", 3000, .ends = BY_CANCELLING },
    { "ask", 4000, .ends = BY_RESULT },
    { "twice", 1000, .ends = BY_RESULT },
    { "resolve", 500, .ends = BY_RESULT },
    { "open", 3385, BY_RESULT, .amount = 4 },
    { "open", 5, BY_RESULT, .amount = 3000 },
    { "notify", 1000, BY_RESULT, .amount = 4 },
    { "notify", 8, BY_RESULT, .amount = 5000, .stall_ms = 50 },
    { "babble", 1000, BY_RESULT, .amount = 4 },
    { "babble", 9, BY_RESULT, .amount = 5000 },
    { "complain", 1000, BY_RESULT, .amount = 4 },
    { "complain", 9, BY_RESULT, .amount = 10000 },
};

/* Once in a soak, more comes than the proxy will keep for a client that does not read. */
static const struct kind deluge = { "notify", 0, BY_RESULT, .amount = 120000, .stall_ms = 700 };

/* A call in flight. Its id tells which slot it has. */
static struct slot {
    const struct kind *kind;
    int64_t serial;
    char id[32];
} slots[SLOTS];

static struct child proxy;
static struct buffer to_send, unread;
static struct tally sent, received;
static size_t in_flight;
static int64_t calls;
static uint32_t stall_ms;
static uint32_t padding_max;

static uint32_t below(uint32_t bound)
{
    return (uint32_t)lrand48() % bound;
}

static const struct kind *choose_kind(void)
{
    const struct kind *kind = kinds;
    for (uint32_t left = below(100000); left >= kind->share && kind < &kinds[COUNT(kinds) - 1];)
        left -= kind++->share;
    return kind;
}

/* Two ids in three have been used before, some by a call whose reply is still to come. */
static void choose_id(struct slot *slot)
{
    uint32_t style = below(3);
    int64_t number = (slot - slots) + (style == 0 ? slot->serial * SLOTS : 0);
    const char *quote = style == 1 ? "\"" : "";
    snprintf(slot->id, sizeof(slot->id), "%s%" PRId64 "%s", quote, number, quote);
}

static void release(struct slot *slot)
{
    slot->kind = NULL;
    in_flight--;
}

static void call(const struct kind *kind, uint32_t amount, uint32_t padding)
{
    struct slot *slot = slots;
    while (slot->kind)
        slot++;
    *slot = (struct slot){ kind, .serial = calls++ };
    choose_id(slot);
    in_flight++;
    stall_ms += kind->stall_ms;

    buffer_format(&to_send,
                  "{\"jsonrpc\":\"2.0\",\"id\":%s,\"method\":\"tools/call\",\"params\":{\"name\":"
                  "\"%s\",\"arguments\":{\"serial\":%" PRId64 ",\"amount\":%u,\"padding\":\"",
                  slot->id, kind->tool, slot->serial, amount);
    for (size_t left = size_min(padding, padding_max); left > 0; left--)
        buffer_append_byte(&to_send, (char)('a' + below(16)));
    buffer_append_string(&to_send, "\"}}}\n");
    if (below(200) == 0)
        buffer_append_string(&to_send, "no message from the client\n");
    if (kind->ends != BY_CANCELLING)
        return;
    buffer_format(&to_send,
                  "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\","
                  "\"params\":{\"requestId\":%s}}\n",
                  slot->id);
    release(slot);
}

static unsigned end_of(struct span reply, const struct slot *slot)
{
    if (span_is(FIELD_TEXT(reply, "bellglass/reason"), "timeout"))
        return BY_TIMEOUT;
    if (span_is(FIELD_TEXT(reply, "reason"), "tool-not-authorized"))
        return BY_DENIAL;
    if (FIELD_COUNT(reply, "serial") != slot->serial)
        return 0;
    return field_after(reply, "\"error\":").data ? BY_ERROR : BY_RESULT;
}

static void take(struct span message)
{
    struct span id = FIELD_SOURCE(message, "id");
    if (id.size == 0) /* A notification, or the answer to noise. */
        return;
    if (span_is(FIELD_TEXT(message, "method"), "ping")) {
        buffer_format(&to_send, "{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"result\":{}}\n", (int)id.size,
                      id.data);
        return;
    }
    struct slot *slot = &slots[strtoull(id.data + (id.data[0] == '"'), NULL, 10) % SLOTS];
    if (!slot->kind || !span_is(id, slot->id) || !(end_of(message, slot) & slot->kind->ends))
        errx(1, "after %" PRId64 " calls, none can have this reply: %.*s", calls, (int)message.size,
             message.data);
    release(slot);
}

static bool receive(void)
{
    size_t searched = unread.size, taken = 0;
    if (io_read_some(proxy.output, &unread, 256 * KIB) <= 0)
        return false;
    tally_add(&received, span_skip(buffer_span(&unread), searched));
    for (char *end; (end = memchr(unread.data + searched, '\n', unread.size - searched));) {
        searched = (size_t)(end + 1 - unread.data);
        take(field_region((struct span){ unread.data + taken, searched - taken }));
        taken = searched;
    }
    buffer_consume(&unread, taken);
    return true;
}

/* Now and then a write stops in mid-line. The dice are apart, since timing decides their count. */
static void send_some(void)
{
    static unsigned short dice[3];
    size_t size = nrand48(dice) % 16 ? to_send.size : 1 + (size_t)nrand48(dice) % to_send.size;
    ssize_t count = write(proxy.input, to_send.data, size);
    if (count < 0 && errno != EAGAIN)
        err(1, "cannot write after %" PRId64 " calls", calls);
    if (count <= 0)
        return;
    tally_add(&sent, span_head(buffer_span(&to_send), (size_t)count));
    buffer_consume(&to_send, (size_t)count);
}

static void settle(size_t in_flight_max)
{
    while (to_send.size > 0 || in_flight > in_flight_max) {
        if (to_send.size > 0)
            send_some();
        if (to_send.size == 0 && stall_ms > 0) {
            usleep(stall_ms * 1000);
            stall_ms = 0;
        }
        if (to_send.size == 0 && in_flight <= in_flight_max)
            return;
        struct pollfd ready[] = { { proxy.output, POLLIN, 0 },
                                  { to_send.size > 0 ? proxy.input : -1, POLLOUT, 0 } };
        if (poll(ready, COUNT(ready), PATIENCE_MS) <= 0 || (ready[0].revents && !receive()))
            errx(1, "after %" PRId64 " calls, %zu are never answered", calls, in_flight);
    }
}

/* Stretches of one call at a time alternate with those of many. */
static void make_calls(int64_t until)
{
    for (size_t window = 1; calls < until;) {
        if (calls % 100 == 0)
            window = below(8) ? 1 + below(SLOTS) : 1;
        uint32_t low_water = below((uint32_t)window);
        if (in_flight >= window)
            settle(low_water);
        const struct kind *kind = choose_kind();
        uint32_t amount = below(kind->amount + 1);
        call(kind, amount, below(kind->padding + 1));
    }
    settle(0);
}

/*
 * Each of the proxy's buffers keeps up to 4 MiB, by chance. A larger message makes all let go, some
 * only when the next one comes.
 */
static void empty_buffers(void)
{
    call(&kinds[0], 0, padding_max);
    settle(0);
    call(&kinds[0], 0, 0);
    settle(0);
}

/* After a failure it would wait for the calls in flight, and hold the test's pipes open. */
static void stop_proxy(void)
{
    if (waitpid(proxy.pid, NULL, WNOHANG) == 0)
        kill(proxy.pid, SIGKILL);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        errx(1, "usage: client CALLS SEED PADDING_MAX COMMAND...");
    int64_t wanted = field_count(span_of(argv[1]));
    srand48(field_count(span_of(argv[2])));
    padding_max = (uint32_t)field_count(span_of(argv[3]));
    proxy = child_start(argv + 4);
    atexit(stop_proxy);
    fcntl(proxy.input, F_SETFL, O_NONBLOCK);

    call(&deluge, deluge.amount, 0);
    for (int round = 1; round <= ROUNDS; round++) {
        make_calls(wanted * round / ROUNDS - 2);
        empty_buffers();
        printf("{\"calls\":%" PRId64 "}\n", calls);
        if (fflush(stdout) != 0 || getchar() == EOF)
            errx(1, "nobody is watching");
    }
    close(proxy.input);
    while (receive())
        continue;
    tally_print(stdout, "from client", &sent);
    tally_print(stdout, "to client", &received);
    return !child_succeeds(&proxy);
}
