#include "proxy/exchange/pending.h"

#include "common/json/number.h"
#include "common/mcp/message.h"
#include "common/memory.h"

#include <search.h>
#include <sodium.h>

/* Numbers come before strings. */
static int compare_keys(const void *a, const void *b)
{
    const struct request_key *first = a, *second = b;
    if (first->text.data && second->text.data)
        return span_compare(first->text, second->text);
    if (first->text.data || second->text.data)
        return first->text.data ? 1 : -1;
    return (first->number > second->number) - (first->number < second->number);
}

/* The key points into the id or into `scratch`. */
static struct request_key key_of(const struct json *id, struct buffer *scratch)
{
    struct request_key key = { 0 };
    if (!json_to_integer(id, &key.number))
        key.text = json_text(id, scratch);
    return key;
}

static struct request *find_key(void *const *tree, const struct request_key *key)
{
    struct request_key **found = tfind(key, tree, compare_keys);
    return found ? (*found)->request : NULL;
}

static struct request *find(void *const *tree, const struct json *id)
{
    if (!*tree || !message_id_is_valid(id))
        return NULL;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct request_key wanted = key_of(id, &scratch);
    return find_key(tree, &wanted);
}

struct request *pending_find_own(const struct pending *pending, const struct json *id)
{
    struct request *request = find(&pending->by_wire, id);
    return request && !request->abandoned && !request->fresh_id ? request
                                                                : find(&pending->renamed, id);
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
    request->wire.text = (struct span){ request->fresh_id + 1, strlen(request->fresh_id) - 2 };
}

/* One block holds the request, its id as written, and its id's text. */
static struct request *new_request(const struct json *id)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct request_key key = key_of(id, &scratch);
    struct request *request = memory_new(1, sizeof(*request) + id->size + 1 + key.text.size);
    request->own_id = memcpy(request->bytes, id->data, id->size);
    if (key.text.data)
        key.text.data = memcpy(request->bytes + id->size + 1, key.text.data, key.text.size);
    request->own = request->wire = key;
    return request;
}

static struct request *new_own_request(void)
{
    struct request *request = memory_new(1, sizeof(*request));
    give_fresh_id(request);
    request->own = request->wire;
    request->own_id = request->fresh_id;
    return request;
}

struct request *pending_add(struct pending *pending, const struct json *id)
{
    struct request *request = id ? new_request(id) : new_own_request();
    request->own.request = request->wire.request = request;
    if (id && (pending->forgetful || find_key(&pending->by_wire, &request->own)))
        give_fresh_id(request);

    if (!tsearch(&request->wire, &pending->by_wire, compare_keys)
        || (request->fresh_id && !tsearch(&request->own, &pending->renamed, compare_keys)))
        memory_fail();
    TAILQ_INSERT_TAIL(&pending->in_flight, request, link);
    pending->count++;
    return request;
}

static void free_request(void *wire_key)
{
    struct request *request = ((struct request_key *)wire_key)->request;
    free(request->fresh_id);
    free(request->subject);
    free(request);
}

static void land(struct pending *pending, struct request *request)
{
    if (request->fresh_id)
        tdelete(&request->own, &pending->renamed, compare_keys);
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
    tdestroy(pending->renamed, keep_key);
    tdestroy(pending->by_wire, free_request);
}
