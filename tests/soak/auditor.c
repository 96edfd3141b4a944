/* Reads a soak's records on stdin, and prints the tallies that its client and server must have. */
#include "tests/soak/fields.h"
#include "tests/soak/tally.h"

#include <err.h>

static struct tally from_client, to_client, from_server, to_server, errors, opens, names;

static struct tally *of_side(struct span side, struct tally *client, struct tally *server)
{
    static struct tally proxy;
    return span_is(side, "client") ? client : span_is(side, "server") ? server : &proxy;
}

static struct tally *sender_of(struct span record)
{
    return of_side(FIELD_TEXT(record, "from"), &from_client, &from_server);
}

static void check_effects_came_first(struct span reply)
{
    if (FIELD_COUNT(reply, "opens") > (int64_t)opens.lines
        || FIELD_COUNT(reply, "names") > (int64_t)names.lines)
        errx(1, "a reply is recorded before its effects: %.*s", (int)reply.size, reply.data);
}

static void take_message(struct span record)
{
    struct span message = field_after(span_head(record, record.size - strlen("}\n")), "\"msg\":");
    struct span action = FIELD_TEXT(record, "action");
    struct tally *receiver = of_side(FIELD_TEXT(record, "to"), &to_client, &to_server);
    if (span_is(action, "rewritten")) {
        struct span sent = field_after(message, ",\"sent\":");
        message.size -= strlen(",\"sent\":") + sent.size;
        tally_add_line(receiver, sent);
    } else if (span_is(action, "forwarded")) {
        tally_add_line(receiver, message);
    }
    tally_add_line(sender_of(record), message);
    check_effects_came_first(field_region(message));
}

/* A line feed is all that the server's stderr needs an escape for. */
static void take_stderr(struct span text)
{
    for (const char *escape; text.size > 0 && (escape = memchr(text.data, '\\', text.size));) {
        size_t before = (size_t)(escape - text.data);
        tally_add_line(&errors, span_head(text, before));
        text = span_skip(text, before + strlen("\\n"));
    }
    tally_add(&errors, text);
}

static void take(struct span record)
{
    struct span type = FIELD_TEXT(record, "type");
    struct span target = FIELD_TEXT(field_region(record), "target");
    if (span_is(type, "message"))
        take_message(record);
    else if (span_is(type, "noise"))
        tally_add_line(sender_of(record), FIELD_TEXT(record, "text"));
    else if (span_is(type, "stderr"))
        take_stderr(FIELD_TEXT(record, "text"));
    else if (span_is(type, "syscall") && span_starts_with(target, SOAK_PATH))
        tally_add_line(&opens, target);
    else if (span_is(type, "net") && span_ends_with(target, SOAK_DOMAIN))
        tally_add_line(&names, target);
    else if (span_is(type, "gap"))
        errx(1, "evidence was lost: %.*s", (int)record.size, record.data);
}

int main(void)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;)
        take((struct span){ line, (size_t)size });

    tally_print(stdout, "from client", &from_client);
    tally_print(stdout, "to client", &to_client);
    tally_print(stdout, "from server", &from_server);
    tally_print(stdout, "to server", &to_server);
    tally_print(stdout, "stderr", &errors);
    tally_print(stdout, "opens", &opens);
    tally_print(stdout, "names", &names);
    return 0;
}
