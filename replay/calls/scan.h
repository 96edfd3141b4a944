/* One pass over a trace, which hands its records and its calls on with the header at hand. */
#pragma once

#include "replay/calls/stream.h"

struct scan {
    const struct json *header;
    const struct json *policy;  /* The header's. Like all of a trace, it may have any shape. */
    const struct json *message; /* Of the record being handed on, if it is a `message`. */
    int64_t wall;               /* Of that record. */

    struct trace_reader reader;
    struct buffer header_text;
    struct json_reader header_reader;
    struct call_stream calls;
    struct embedded embedded;
};

/* Either function may be NULL. */
struct scan_listener {
    void *context;
    void (*record)(void *context, const struct scan *scan, const struct trace_record *record);
    void (*call)(void *context, const struct scan *scan, const struct call *call);
};

/* Reads the header into a zeroed scan. Call scan_close whether or not this works. */
bool scan_open(struct scan *scan, const char *path, struct error *err);

/* Reads the rest. False if the trace was altered; one that merely stops early is read so far. */
bool scan_run(struct scan *scan, const struct scan_listener *listeners, size_t count,
              struct error *err);

void scan_close(struct scan *scan);

/* A string that could stand in a policy: short, valid UTF-8, without NULs. Otherwise NULL. */
char *scan_copy_word(const struct json *string);
char *scan_copy_span(struct span text);

/* Whether an item of the recorded policy's list `key`, read as a pattern, matches the name. */
bool scan_allows(const struct scan *scan, const char *key, const char *name);

/* Whether an item of such a list, a string or an entry of `tools`, matches the name. */
bool scan_item_matches(const struct json *item, const char *name);

/* What a request needs of a policy: a value in one of its lists. `key` is NULL for none. */
struct need {
    const char *key;
    char *value; /* The caller's. NULL where it could not stand in a policy. */
};

/* Calls of tools are left to a listener's `call`. Any method without a guard counts as `methods`.
 */
struct need scan_need_of(const struct json *request);
