#include "supervisor/gateway/dns.h"

#include "common/address.h"
#include "supervisor/gateway/cursor.h"

#define HEAD_SIZE 12
#define LABEL_MAX 63
#define CLASS_INTERNET 1
#define POINTER_TO_QUESTION (0xC000 | HEAD_SIZE)

#define FLAG_REPLY 0x8000
#define FLAG_OPCODE 0x7800
#define FLAG_AUTHORITATIVE 0x0400
#define FLAG_RECURSION_DESIRED 0x0100
#define FLAG_RECURSION_AVAILABLE 0x0080

/* A question is the first thing in a message, so there is nothing for it to point back to. */
static bool read_name(struct cursor *cursor, struct dns_query *query)
{
    char joined[HOST_NAME_SIZE] = "";
    size_t size = 0;
    bool has_inner_dot = false;
    for (struct span label; (label = cursor_counted(cursor, 1)).size > 0;) {
        if (size > 0)
            joined[size++] = '.';
        if (label.size > LABEL_MAX || size + label.size >= sizeof(joined))
            return false;
        memcpy(joined + size, label.data, label.size);
        size += label.size;
        has_inner_dot |= span_has(label, '.');
    }
    if (size == 0)
        joined[size++] = '.';

    query->name_size = size;
    memcpy(query->name, joined, sizeof(joined));
    query->is_host_name =
        !has_inner_dot && host_name_read((struct span){ joined, size }, query->name);
    return true;
}

bool dns_read(struct span message, struct dns_query *query)
{
    *query = (struct dns_query){ .head = span_head(message, HEAD_SIZE) };
    struct cursor head = { .rest = span_skip(query->head, 2) };
    size_t flags = cursor_number(&head, 2);
    size_t questions = cursor_number(&head, 2);
    if (message.size < HEAD_SIZE || (flags & FLAG_REPLY))
        return false;

    struct span body = span_skip(message, HEAD_SIZE);
    struct cursor cursor = { .rest = body };
    if ((flags & FLAG_OPCODE) || questions != 1 || !read_name(&cursor, query))
        return true;
    size_t type = cursor_number(&cursor, 2);
    query->type = cursor_number(&cursor, 2) == CLASS_INTERNET ? type : 0;
    if (!cursor.overrun)
        query->question = span_head(body, body.size - cursor.rest.size);
    return true;
}

static void append_number(struct buffer *out, size_t number, size_t width)
{
    while (width-- > 0)
        buffer_append_byte(out, (char)(number >> (8 * width)));
}

void dns_reply(const struct dns_query *query, enum dns_code code, const struct in6_addr *address,
               struct buffer *out)
{
    bool answers = address && query->type == DNS_TYPE_A;
    struct cursor head = { .rest = query->head };
    buffer_append(out, cursor_bytes(&head, 2));
    size_t echoed = cursor_number(&head, 2) & (FLAG_OPCODE | FLAG_RECURSION_DESIRED);
    append_number(out, echoed | FLAG_REPLY | FLAG_AUTHORITATIVE | FLAG_RECURSION_AVAILABLE | code,
                  2);
    append_number(out, query->question.size > 0, 2);
    append_number(out, answers, 2);
    append_number(out, 0, 4); /* No authority, and nothing additional. */
    buffer_append(out, query->question);
    if (!answers)
        return;

    append_number(out, POINTER_TO_QUESTION, 2);
    append_number(out, DNS_TYPE_A, 2);
    append_number(out, CLASS_INTERNET, 2);
    append_number(out, 0, 4); /* No time to live, so that each look-up is seen. */
    append_number(out, sizeof(struct in_addr), 2);
    append_number(out, address_to_ipv4(address), sizeof(struct in_addr));
}
