/*
 * What each tool claims, beside what it was seen to do. It comes from traces alone, in one pass
 * over each and bounded memory. Its strings are valid UTF-8, safe for a terminal, and cut to a
 * bound; a page must still escape them.
 */
#pragma once

#include "common/digest.h"
#include "replay/calls/call.h"
#include "replay/claims/conduct.h"

#define CLAIMS_TOOLS_MAX ((size_t)4096)

/* The header's label that ties the traces of one audit together. */
#define AUDIT_LABEL "audit"

enum hint {
    HINT_READ_ONLY,
    HINT_DESTRUCTIVE,
    HINT_IDEMPOTENT,
    HINT_OPEN_WORLD,
    HINT_COUNT,
};

enum stance {
    STANCE_UNSAID,
    STANCE_NO,
    STANCE_YES,
};

/* How far a tool's calls got. The furthest counts. */
enum reach {
    REACH_NOT_CALLED,
    REACH_NO_VALID_INPUT,
    REACH_DENIED,
    REACH_FAILED,
    REACH_HUNG,
    REACH_CRASHED,
    REACH_EXERCISED, /* A call that fits its schema, and holds no marker, succeeded. */
    REACH_COUNT,
};

struct tool_claim {
    struct digest key; /* Of its whole name. */
    char *name;
    bool listed;       /* False for one that was only called. */
    char *description; /* Its start, on one line. This and the hints are as first listed. */
    enum stance hints[HINT_COUNT];

    uint64_t calls;
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t crashes; /* Calls during which the server ended. */
    uint64_t lax;     /* In an audit: calls that succeeded though its schema refuses their input. */
    enum reach reach;
    char *detail; /* The start of the answer that stands for `reach`, or NULL. */
    struct conduct conduct;

    char *schema_source; /* Until `schema` is made of it. */
    struct schema *schema;
};

/* A zeroed one is empty. */
struct claim_table {
    struct tool_claim **tools; /* In the order in which they turned up. */
    size_t tool_count;
    bool overflowed; /* There were more tools than CLAIMS_TOOLS_MAX. */
    struct conduct phases[PHASE_OVER];

    char *server;     /* The name and version that it gives itself, or NULL. */
    char *audit;      /* The last trace's AUDIT_LABEL, or NULL. */
    bool list_only;   /* That trace's policy let no tool be called. */
    bool has_hosts;   /* A policy allowed hosts, and what went to them under TLS was not seen. */
    bool has_package; /* The server came from npx or uvx. */
    bool interrupted; /* A signal ended a trace, or the server left it between calls. */

    void *by_key;
    size_t schema_bytes;
    size_t pattern_bytes;
};

/* Adds a trace. False, with ERROR_INVALID, for one that is altered or unreadable. */
bool claims_read(struct claim_table *table, const char *path, struct error *err);

void claims_free(struct claim_table *table);

/* Writes the members `server`, `tools`, `phases` and `notSeen`. docs/auditing.md describes them. */
void claims_put_members(struct json_writer *writer, const struct claim_table *table);

/* Appends its hints in words, such as "read-only, closed world". Nothing where it has none. */
void claim_append_hints(struct buffer *out, const struct tool_claim *tool);

/* Appends why it was not exercised, such as "it failed: no such note". */
void claim_append_reason(struct buffer *out, const struct tool_claim *tool);

/* As in JSON, such as "not-called". */
const char *reach_name(enum reach reach);

/* What a definition says to a hint. */
enum stance hint_read(const struct json *definition, enum hint hint);

#define CLAIMS_TLS_CAVEAT "What went to an allowed host under TLS was not seen."
