/* The outer end of the bridge: it gives each connection a server of its own, under `run`. */
#pragma once

#include "common/error.h"
#include "common/list.h"

#include <sys/types.h>

/* Each start is a sandbox, so a harness must not be able to ask for them without end. */
#define USHER_STARTS_MAX ((size_t)256)
#define USHER_SPARE_SERVERS ((size_t)8)

/* Set the first group, zero the rest, and call usher_open. */
struct usher {
    const struct list *names;     /* The only servers that can be had. */
    const struct list *arguments; /* For each of them, what follows `run`. */
    const char *trace_stem;

    int channel; /* Until the listener has come. */
    int far_end; /* For `exec --bridge`. It is inherited. */
    int listener;
    pid_t servers[USHER_STARTS_MAX]; /* 0 once it has ended. */
    size_t starts;
    size_t refused;
    bool failed; /* bellglass or the host kept a server from starting. */
};

bool usher_open(struct usher *usher, struct error *err);

/* Call usher_attend when this can be read. It may be -1. */
int usher_descriptor(const struct usher *usher);
void usher_attend(struct usher *usher);

/* The path of a start's trace, which is not made if the harness named no server of its own. */
char *usher_trace(const struct usher *usher, size_t start);

/* Call it once the harness has ended. It returns when the servers have. */
void usher_close(struct usher *usher);
