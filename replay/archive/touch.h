/* Whether a call touched a file or a host: by what the server did, or by what it was asked. */
#pragma once

#include "replay/calls/call.h"
#include "replay/store/period.h"

/* Items of one list are alternatives. A zeroed one asks for nothing, which every call touches. */
struct touch {
    struct list paths; /* Patterns for whole paths. */
    struct list hosts; /* Patterns for HOST:PORT, in lower case. */
};

/* A file or folder as typed: absolute, from `.` or `~`, or else the end of a path. */
bool touch_add_path(struct touch *touch, const char *typed, struct error *err);

/* HOST, HOST:PORT or a URL. */
bool touch_add_host(struct touch *touch, const char *typed, struct error *err);

void touch_free(struct touch *touch);

static inline bool touch_is_asked(const struct touch *touch)
{
    return touch->paths.count > 0 || touch->hosts.count > 0;
}

/* Adds the folders at which a server with this header may start a relative path. */
void touch_list_bases(const struct json *header, struct list *bases);

/* Where a call touched what was asked for. With paths and hosts, it must have touched both. */
struct contact {
    bool found;
    bool in_effects;
    bool in_arguments;
    bool is_masked; /* Some of what was looked at had been masked. */
};

struct contact touch_call(const struct touch *touch, const struct list *bases,
                          const struct call *call);

/* Whether any one of these effects lies in the period, and has one of the paths or hosts. */
bool touch_effects(const struct touch *touch, const struct effects *effects, struct period period);
