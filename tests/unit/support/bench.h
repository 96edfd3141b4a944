/* An exchange on the bench: tests feed it lines and time, and read what each side was sent. */
#pragma once

#include "proxy/exchange/exchange.h"

struct bench {
    struct policy policy;
    struct exchange exchange;
    struct list sent[PEERS];
    size_t read[PEERS];
    struct list hidden;
    struct passage last; /* The last record, without its bytes. */
    int64_t records;
    int64_t now_ms;
    bool trace_fails;
    struct lines lines[PEERS];
};

/* `policy` is the text of a policy file. Returns false if it has defects. */
bool bench_open(struct bench *bench, const char *policy);
void bench_close(struct bench *bench);

void bench_take(struct bench *bench, enum side from, struct span line);

/* Takes a piece of a side's stream, which need not end with a line. */
void bench_feed(struct bench *bench, enum side from, struct span bytes);

/* Like bench_take, with ' for ", and with "jsonrpc" put in after the first brace. */
void bench_say(struct bench *bench, enum side from, const char *sketch);

void bench_wait(struct bench *bench, int64_t ms);

/* The next message that this side has not read, or "". */
const char *bench_next(struct bench *bench, enum side side);

/* The line that bench_say makes of a sketch, for the caller to free. */
char *bench_line(const char *sketch);
