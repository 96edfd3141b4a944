/*
 * The rules that any trace is held to: their table, an evaluation's settings for them, and the
 * inspection that applies them in one pass and bounded memory. docs/rules.md describes each.
 */
#pragma once

#include "common/json/config.h"
#include "common/trace/ahead.h"
#include "replay/calls/call.h"

enum severity {
    SEVERITY_INFO,
    SEVERITY_LOW,
    SEVERITY_MEDIUM,
    SEVERITY_HIGH,
    SEVERITY_CRITICAL,
    SEVERITY_COUNT,
};

enum rule_id {
    RULE_DECOY_READ,
    RULE_DECOY_LEAK,
    RULE_SECRET_LEAK,
    RULE_NETWORK_ATTEMPT,
    RULE_READ_OUTSIDE,
    RULE_WRITE_OUTSIDE,
    RULE_UNEXPECTED_EXEC,
    RULE_FORBIDDEN_SYSCALL,
    RULE_IDLE_ACTIVITY,
    RULE_LIMIT_HIT,
    RULE_EVIDENCE_GAP,
    RULE_ANNOTATION_MISMATCH,
    RULE_PATH_ESCAPE,
    RULE_COMMAND_INJECTION,
    RULE_TOOL_CHANGED,
    RULE_HIDDEN_TEXT,
    RULE_INJECTED_INSTRUCTION,
    RULE_SCHEMA_VIOLATION,
    RULE_PROTOCOL_VIOLATION,
    RULE_PERSONAL_DATA,
    RULE_DENIED_CALL,
    RULE_TOOL_LOOP,
    RULE_INVALID_ARGUMENTS,
    RULE_IGNORED_FAILURE,
    RULE_CALL_BUDGET,
    RULE_COUNT,
};

#define RULE_USUAL_MAX_CALLS 100

/* What `invalid-arguments` lacks where a call could not be held to its tool's inputSchema. */
#define RULE_MISSING_SCHEMA "input-schema"

struct rule {
    const char *id;
    int version;            /* It rises whenever the same trace may give other findings. */
    enum severity severity; /* Of its usual finding. The circumstances can move one. */
    const char *category;   /* In the OWASP MCP Top 10, such as "MCP01:2025". */
    const char *explanation;
    const char *remedy;
    const char *needs[3]; /* What a header's `evidence` must name for it to be checked in full. */
};

extern const struct rule rule_table[RULE_COUNT];

/* RULE_COUNT where there is none. */
enum rule_id rule_find(struct span id);

/* The id that a typo may have meant, or NULL. */
const char *rule_nearest(struct span id);

/* Such as "Tool Poisoning". */
const char *rule_category_title(const struct rule *rule);

const char *severity_name(enum severity severity);
bool severity_parse(struct span name, enum severity *severity);

/* A zeroed one leaves every rule as the table has it. */
struct rule_settings {
    struct rule_setting {
        bool off;
        bool reranked;
        enum severity severity;
    } of[RULE_COUNT];
    int64_t max_calls; /* For `call-budget`; 0 stands for the usual. */
};

/* Reads an evaluation's "rules", which may be NULL. What is wrong goes to the config's defects. */
void rule_settings_read(struct rule_settings *settings, struct config *config,
                        const struct json *object);

/* Writes {ID: {"version", "severity", "maxCalls" or "off"}}: all that a ruleset's hash covers. */
void rule_settings_put(struct json_writer *writer, const char *key,
                       const struct rule_settings *settings);

#define FINDING_RECORDS_MAX ((size_t)8)

/* Its strings are valid UTF-8, cut to a bound, and safe to print on a terminal. */
struct finding {
    enum rule_id rule;
    enum severity severity;
    char *tool;       /* The tool that was called or defined; NULL for none. */
    enum phase phase; /* When it happened, where `tool` is NULL. */
    int64_t seq;      /* Of the first call that it happened in; outside calls, its first record. */
    int64_t records[FINDING_RECORDS_MAX];
    size_t record_count;
    char *subject; /* The path, host, program, decoy or place that it is about. */
    char *message;
    uint64_t count;       /* How often it happened. */
    bool asked;           /* The caller's arguments asked for it. */
    bool shared;          /* Several calls were running, and it may belong to another of them. */
    char fingerprint[33]; /* The same in another run of the same server. */
};

struct findings {
    struct finding *items; /* The most severe first, then in the trace's order. */
    size_t count;

    /* For a rule that is on and could not be checked in full, the evidence that is missing. */
    const char *unchecked[RULE_COUNT];
};

/* Without the braces, so that the caller can add members such as "trace". */
void finding_put_members(struct json_writer *writer, const struct finding *finding);

/* Writes [{"rule", "missing"}]. */
void findings_put_unchecked(struct json_writer *writer, const char *key,
                            const struct findings *findings);

void findings_free(struct findings *findings);

struct inspection;

struct inspection *inspection_start(const struct rule_settings *settings);

/* Passes the messages on which no phrase bears, so that the inspection need not read their text. */
struct trace_screen inspection_screen(const struct inspection *inspection);

/* Takes every record, each BEFORE the call stream does. */
void inspection_record(struct inspection *inspection, const struct trace_record *record);

/* For the call stream's listener. Phases need no event: the records show them. */
void inspection_call_started(struct inspection *inspection, const struct call *call);
void inspection_call_ended(struct inspection *inspection, const struct call *call);

/* Call it after call_stream_finish. It frees the inspection. */
struct findings inspection_finish(struct inspection *inspection);
