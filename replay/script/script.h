/*
 * A trace as its client knew it: each request, what came back meanwhile, and its answer. Nothing
 * that the proxy kept from the client is in it. Messages lie in a spool, and only an index is in
 * memory.
 */
#pragma once

#include "common/digest.h"
#include "common/json/reader.h"
#include "replay/calls/spool.h"

/* A trace that passes one of these is refused. */
#define SCRIPT_SCENES_MAX ((size_t)250000)
#define SCRIPT_CUES_MAX ((size_t)500000)
#define SCRIPT_BYTES_MAX (UINT64_C(4) << 30)

/* Where a JSON value lies in the spool. Its size is 0 where there is none. */
struct quote {
    uint64_t offset;
    uint32_t size;
    bool masked;
};

/* A notification during a request, or a question to the client with the result that it gave. */
struct cue {
    struct quote said; /* It has `method` and `params`. */
    struct quote response;
    uint32_t scene;
    uint32_t next; /* Cues are numbered from 1, and 0 is none. */
};

/* One request, with all its rounds. */
struct script_scene {
    int64_t seq;
    struct digest digest; /* As request_digest gives it. */
    uint64_t progress_token;
    struct quote request;
    struct quote answer; /* It has `result` or `error`. For a task, it is the final one. */
    struct quote task;   /* The reply that made it a task. */
    struct quote asked;  /* The last `inputRequests`. */
    uint32_t first_cue;
    uint32_t last_cue;
    bool open;
    bool names_subject; /* A tool, prompt or resource, so it may bring questions. */
};

struct script {
    struct script_scene *scenes; /* In the order of their starts. */
    size_t scene_count;
    struct cue *cues;
    size_t cue_count;

    struct quote header;
    struct quote client_capabilities; /* The first that the client stated. */
    struct quote roots;               /* The first result of roots/list. */
    bool modern;                      /* No handshake succeeded. */
    bool whole;                       /* The trace was closed. */
    struct spool spool;
};

/* A quote in memory. A zeroed one is ready, and each load replaces the last. */
struct quoted {
    struct buffer bytes;
    struct json_reader reader;
};

/* Reads a whole trace, and fails on one that was altered. Call script_free either way. */
bool script_read(struct script *script, const char *path, struct error *err);
void script_free(struct script *script);

/* The scene whose request has this seq, or NULL. */
struct script_scene *script_scene(const struct script *script, int64_t seq);

/* Whether a spool, and an index of this many requests, are within the bounds above. */
bool script_check_size(const struct spool *spool, size_t requests, const char *path,
                       struct error *err);

/* NULL for an empty quote. */
const struct json *quote_load(const struct spool *spool, struct quote quote, struct quoted *into);
void quoted_free(struct quoted *quoted);

static inline const struct json *script_load(const struct script *script, struct quote quote,
                                             struct quoted *into)
{
    return quote_load(&script->spool, quote, into);
}

static inline const struct cue *script_cue(const struct script *script, uint64_t number)
{
    return number > 0 && number <= script->cue_count ? &script->cues[number - 1] : NULL;
}
