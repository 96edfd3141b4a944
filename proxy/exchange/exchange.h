/*
 * The conversation between client and server. It carries out the gate's rulings, matches replies
 * to requests and keeps the time bounds. It does no I/O: lines and the time come in, and records
 * and messages go out through a sink.
 */
#pragma once

#include "common/mcp/lines.h"
#include "proxy/exchange/bounds.h"
#include "proxy/gate/gate.h"

#define NO_SEQ INT64_C(-1)

enum action {
    ACTION_FORWARDED,
    ACTION_REWRITTEN,
    ACTION_DENIED,
    ACTION_DROPPED,
};

/* What became of one line. */
struct passage {
    enum side from;
    enum side to;
    enum action action;
    enum reason reason;
    int64_t request; /* The seq of what it answers or cancels, or NO_SEQ. */
    int64_t since;   /* When it arrived. */
    struct span bytes;
    struct span sent;
    size_t size;     /* Of the whole line, where `bytes` is only its head. */
    bool is_noise;   /* It is no message. */
    bool embeddable; /* Any reader of JSON can take it as part of a record. */
};

struct exchange_sink {
    void *context;
    /* Returns the record's seq. After NO_SEQ, the peer's message is not passed on. */
    int64_t (*record)(void *context, const struct passage *passage);
    void (*send)(void *context, enum side to, struct span message);
    /* Called for each page of the first tool list, with the names that were hidden. */
    void (*hid_tools)(void *context, const struct list *names, size_t count);
};

/* How the server takes its input. The owner keeps this current. */
enum intake {
    INTAKE_FLOWING,
    INTAKE_CROWDED,   /* It gets no more refusals, which it could otherwise pile up at will. */
    INTAKE_BACKED_UP, /* The client is not read either. */
    INTAKE_STALLED,   /* Nothing more is queued for it. */
};

enum check_stage {
    CHECK_IDLE,
    CHECK_LISTING,
    CHECK_OVERDUE, /* Still listing, while a held request that has passed its bound is refused. */
    CHECK_ENDED,
};

/* The proxy's own listing of the tools. */
struct pin_check {
    enum check_stage stage;
    enum reason refusal; /* For a pinned tool that it has not shown. */
    struct buffer held;
    bool list_changed;
    size_t pages;
    int64_t since;
    int64_t bound_ms;
    struct buffer version; /* With `capabilities`, what a 2026 request must have. Both JSON. */
    struct buffer capabilities;
};

struct exchange {
    struct exchange_sink sink;
    enum intake intake;
    int64_t backed_up_since;
    int64_t next_deadline; /* Call exchange_expire no later than this. */
    bool start_timed_out;

    struct gate gate;
    struct bounds bounds;
    struct pending pending[PEERS];
    struct pending tasks;
    struct pin_check check;
    enum reason gone[PEERS]; /* Why a side can answer no more. */
    struct json_reader reader;
    bool tools_listed;
    int64_t now;
};

void exchange_init(struct exchange *exchange, const struct policy *policy,
                   struct exchange_sink sink);
void exchange_free(struct exchange *exchange);

void exchange_take(struct exchange *exchange, enum side from, const struct line *line, int64_t now);
void exchange_expire(struct exchange *exchange, int64_t now);

/* Ends the requests that wait for this side, and refuses later ones. */
void exchange_lose(struct exchange *exchange, enum side side, enum reason reason, int64_t now);

/* Whether the client still waits for a reply that has a bound. */
bool exchange_owes_client(const struct exchange *exchange);
