/*
 * The requests that one side has in flight. One that ended without its reply is kept as abandoned,
 * so that a late reply can never answer a later request with the same id.
 */
#pragma once

#include "proxy/gate/methods.h"

#include <sys/queue.h>

#define PENDING_MAX ((size_t)16384)

/* An id in a form that is equal exactly when type and value are. */
struct request_key {
    struct span text; /* Its `data` is NULL for a number. */
    int64_t number;
    struct request *request;
};

struct request {
    struct request_key own;  /* As the asker knows it. */
    struct request_key wire; /* As the other side does. */
    const char *own_id;      /* Both as JSON text. */
    char *fresh_id;          /* NULL where the two sides know it by the same id. */
    bool abandoned;
    TAILQ_ENTRY(request) link;

    /* The owner's. */
    const struct method *method;
    bool is_proxys;
    char *subject; /* A tool's name, a task's id as JSON, or when a task was made; or NULL. */
    int64_t seq;
    int64_t started;
    int64_t bound;
    int64_t paused_before;

    char bytes[];
};

struct pending {
    TAILQ_HEAD(, request) in_flight; /* Oldest first. */
    size_t count;
    void *by_wire;
    void *renamed; /* Those in flight that have a fresh id, by their own. */
    size_t abandoned;
    bool keeps_ids; /* Its ids are not the proxy's to replace. */
    bool forgetful; /* It has had to forget an abandoned id, so every request gets a fresh one. */
};

void pending_init(struct pending *pending);
void pending_free(struct pending *pending);

/* The id is valid and not in flight. NULL gives a fresh one for both sides. */
struct request *pending_add(struct pending *pending, const struct json *id);

/* Both take any value, or NULL. Only the second finds abandoned requests. */
struct request *pending_find_own(const struct pending *pending, const struct json *id);
struct request *pending_find_wire(const struct pending *pending, const struct json *id);

/* Neither leaves the request to the caller. */
void pending_abandon(struct pending *pending, struct request *request);
void pending_remove(struct pending *pending, struct request *request);

static inline struct span request_wire_id(const struct request *request)
{
    return span_of(request->fresh_id ? request->fresh_id : request->own_id);
}
