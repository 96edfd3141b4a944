#include "proxy/exchange/pending.h"

#include "common/json/number.h"
#include "common/mcp/message.h"
#include "common/memory.h"

#include <search.h>
#include <sodium.h>

static int compare_keys(const void *a, const void *b)
{
    return span_compare(buffer_span(&((const struct request_key *)a)->bytes),
                        buffer_span(&((const struct request_key *)b)->bytes));
}

static void encode(const struct json *id, struct buffer *key)
{
    int64_t number;
    bool is_number = json_to_integer(id, &number);
    buffer_append_byte(key, is_number ? 'n' : 's');
    if (is_number)
        buffer_append(key, (struct span){ (const char *)&number, sizeof(number) });
    else
        json_decode(id, key);
}

static struct request *find(void *const *tree, const struct json *id)
{
    if (!*tree || !message_id_is_valid(id))
        return NULL;
    struct request_key wanted = { 0 };
    encode(id, &wanted.bytes);
    struct request_key **found = tfind(&wanted, tree, compare_keys);
    buffer_free(&wanted.bytes);
    return found ? (*found)->request : NULL;
}

struct request *pending_find_own(const struct pending *pending, const struct json *id)
{
    return find(&pending->by_own, id);
}

struct request *pending_find_wire(const struct pending *pending, const struct json *id)
{
    return find(&pending->by_wire, id);
}

static void give_fresh_id(struct request *request)
{
    unsigned char random[16];
    char hex[2 * sizeof(random) + 1];
    randombytes_buf(random, sizeof(random));
    sodium_bin2hex(hex, sizeof(hex), random, sizeof(random));
    request->fresh_id = string_format("\"bellglass-%s\"", hex);
    buffer_format(&request->wire.bytes, "sbellglass-%s", hex);
}

struct request *pending_add(struct pending *pending, const struct json *id)
{
    struct request *request = memory_new(1, sizeof(*request));
    request->own.request = request->wire.request = request;
    if (id)
        encode(id, &request->own.bytes);
    if (!id || pending->forgetful || tfind(&request->own, &pending->by_wire, compare_keys))
        give_fresh_id(request);
    else
        encode(id, &request->wire.bytes);
    if (!id)
        buffer_append(&request->own.bytes, buffer_span(&request->wire.bytes));
    request->own_id = span_copy(id ? json_source(id) : request_wire_id(request));

    if (!tsearch(&request->own, &pending->by_own, compare_keys)
        || !tsearch(&request->wire, &pending->by_wire, compare_keys))
        memory_fail();
    TAILQ_INSERT_TAIL(&pending->in_flight, request, link);
    pending->count++;
    return request;
}

static void free_request(void *wire_key)
{
    struct request *request = ((struct request_key *)wire_key)->request;
    buffer_free(&request->own.bytes);
    buffer_free(&request->wire.bytes);
    free(request->own_id);
    free(request->fresh_id);
    free(request->subject);
    free(request);
}

static void land(struct pending *pending, struct request *request)
{
    tdelete(&request->own, &pending->by_own, compare_keys);
    TAILQ_REMOVE(&pending->in_flight, request, link);
    pending->count--;
}

void pending_remove(struct pending *pending, struct request *request)
{
    if (request->abandoned)
        pending->abandoned--;
    else
        land(pending, request);
    tdelete(&request->wire, &pending->by_wire, compare_keys);
    free_request(&request->wire);
}

void pending_abandon(struct pending *pending, struct request *request)
{
    if (pending->abandoned >= PENDING_MAX) {
        pending->forgetful = !pending->keeps_ids;
        pending_remove(pending, request);
        return;
    }
    land(pending, request);
    request->abandoned = true;
    pending->abandoned++;
}

void pending_init(struct pending *pending)
{
    *pending = (struct pending){ 0 };
    TAILQ_INIT(&pending->in_flight);
}

static void keep_key(void *key)
{
    (void)key;
}

void pending_free(struct pending *pending)
{
    tdestroy(pending->by_own, keep_key);
    tdestroy(pending->by_wire, free_request);
}
