/* The audited server: it is started when it is needed, and again after it has crashed or hung. */
#pragma once

#include "common/json/document.h"
#include "common/policy/policy.h"
#include "replay/client/client.h"

/* Set the first group, and zero the rest. */
struct visit {
    struct list *arguments; /* They follow `bellglass run`. Only the first start gets --refresh. */
    const struct policy *policy;
    const char *root; /* The folder to name if the server may ask for roots, or NULL. */
    bool is_quiet;    /* Its stderr is shown only where `run` fails. */

    struct client client;
    bool is_up;
    size_t starts;
    bool has_resources;
    bool has_prompts;
    bool lost_trace; /* A `run` failed by itself. */
    int errors;      /* While it is up and quiet: a file with the start of its stderr. */
    struct document offered;
    struct document answer;
};

bool visit_start(struct visit *visit, struct error *err);

/* Calls a tool, as a task if it insists on that. Gives what client_request does. */
const struct json *visit_call(struct visit *visit, const struct json *definition,
                              const struct json *arguments);

/* Puts on record that something was left out, for the verdict's sake. `tool` may be NULL. */
void visit_note_gap(struct visit *visit, const struct json *tool, const char *reason);

/* Does nothing unless it is up. */
void visit_stop(struct visit *visit);

void visit_free(struct visit *visit);
