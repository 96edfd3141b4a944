/*
 * Reads what the server sends on one connection, and stops a TLS ClientHello or an HTTP request
 * that names another host. Any other protocol passes as it comes. Nothing here does I/O.
 */
#pragma once

#include "supervisor/gateway/hello.h"
#include "supervisor/gateway/http.h"
#include "supervisor/gateway/report.h"
#include "supervisor/gateway/routes.h"

/* The most that a hello's records, or one line of HTTP, may take. */
#define SCREEN_HELD_MAX (64 * KIB)

enum screen_state {
    SCREEN_UNDECIDED,
    SCREEN_HELLO,
    SCREEN_HTTP,
    SCREEN_OPEN,
};

/* Set the first two fields, and zero the rest. */
struct screen {
    const struct routes *routes;
    const struct destination *destination;
    struct destination named; /* After NET_HOST_MISMATCH: the other host, on this port. */

    enum screen_state state;
    struct buffer held; /* The hello or the line that is not yet whole. */
    size_t passed;      /* How much of `held` has gone on already. */
    struct hello hello;
    struct http http;
};

/* Appends what may go on to `out`. After a refusal, nothing more may: not `out` either. */
enum net_reason screen_pass(struct screen *screen, struct span bytes, struct buffer *out);

void screen_free(struct screen *screen);
