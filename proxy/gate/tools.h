/* The rulings on tools: names, argument schemas, call budgets and pins. */
#pragma once

#include "common/schema/schema.h"
#include "proxy/gate/lookup.h"
#include "proxy/gate/reason.h"

enum pin_state {
    PIN_UNSEEN, /* No list has shown the definition since it last may have changed. */
    PIN_HOLDS,
    PIN_BROKEN, /* For good: the client may have been told anything since. */
};

/* What has happened under one of the policy's tool rules. */
struct tool_state {
    int64_t calls;
    int64_t retries_due; /* Calls that the server has asked to have sent again, with input. */
    enum pin_state pin;
};

struct tools {
    const struct policy *policy;
    struct lookup lookup;
    struct tool_state *states;
    size_t pins_broken;
};

struct tool_ruling {
    enum reason refusal;
    bool pin_unseen; /* Nothing speaks against the call, but its definition must be seen first. */
    int64_t bound_ms;
    struct schema_failure failure;
};

struct tools tools_new(const struct policy *policy);
void tools_release(struct tools *tools);

bool tools_has(const struct tools *tools, struct span name);

/* Applies every rule that matches, so that a pattern never lifts what a name has set. */
void tools_judge(const struct tools *tools, const struct json *params, struct tool_ruling *ruling);

/* Whether a listed tool has kept every pin. */
bool tools_is_unchanged(const struct tools *tools, struct span name);

void tools_note_call(struct tools *tools, const struct json *params);
void tools_note_input_required(struct tools *tools, struct span name);
void tools_note_list(struct tools *tools, const struct json *definitions);
void tools_note_list_changed(struct tools *tools);
