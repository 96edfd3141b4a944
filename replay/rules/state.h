/* What the files of rules share: an inspection's state, and each one's way in. */
#pragma once

#include "common/mask/secrets.h"
#include "common/schema/schema.h"
#include "replay/calls/embedded.h"
#include "replay/rules/callers.h"
#include "replay/rules/ledger.h"
#include "replay/rules/lexicon.h"
#include "replay/rules/requests.h"

/* What a tool's latest definition claims. */
struct claims {
    struct span name; /* First, so that the tree can be searched with a bare name. */
    int64_t record;
    struct digest words; /* Of what a person approves: its title, description and annotations. */
    struct digest schemas;
    bool read_only;
    bool closed_world;
    bool open_world;       /* It says so itself. To say nothing is neither. */
    char *about;           /* Its name and description, as words in lower case. */
    char *output_source;   /* Its outputSchema, until the first result needs that compiled. */
    struct schema *output; /* May be NULL. */
    char *input_source;    /* The same for its inputSchema, and the first call. */
    struct schema *input;
};

struct inspection {
    struct ledger ledger;
    struct requests requests;
    struct callers callers;
    struct lexicon *lexicon;
    const char *unchecked[RULE_COUNT];

    /* From the header. */
    struct list command;
    struct list decoy_paths;
    struct list secret_names;
    struct secrets decoys;
    struct secrets decoy_pieces; /* A host name may carry only a part of one. */
    bool is_traced;
    bool is_fetch; /* Of a package, which is built in the private HOME. */

    void *tools; /* A tree of claims. */
    size_t tool_bytes;
    size_t pattern_bytes;
    bool has_output_schemas;

    const struct trace_record *record; /* Valid while it is being inspected. */
    int64_t seq;
    int64_t unstarted; /* A `tools/call` that the call stream has not started, or 0. */
    enum phase phase;
    bool has_spoken;
    bool has_fetched; /* It has read data or reached a host, so its answers may quote others. */
    bool has_browser;
    int64_t server_pid;
    struct digest last_exec;

    struct embedded message;
    struct buffer text;
    struct buffer place;
};

/* The current record, as part of a request. NULL stands for the newest open one, or the phase. */
struct occasion inspection_occasion(struct inspection *inspection, const struct request *request);

/* Adds a finding on that occasion. */
void inspection_note(struct inspection *inspection, const struct request *request,
                     struct observation seen);

static inline bool inspection_knows(struct inspection *inspection, enum name_class class,
                                    struct span name)
{
    return names_have(&inspection->lexicon->names, class, name);
}

static inline void observation_excuse(struct observation *seen, enum excuse excuse,
                                      enum severity severity)
{
    seen->excuse = excuse;
    seen->severity = severity;
}

/* Notes `idle-activity` if no request accounts for this moment. */
void inspection_note_if_idle(struct inspection *inspection, const char *action,
                             struct span subject);

/* files.c, programs.c and network.c: what the server did. */
void files_inspect_look(struct inspection *inspection, const struct effect *effect);
void files_inspect_change(struct inspection *inspection, const struct effect *effect);
void files_inspect_decoy(struct inspection *inspection, const struct effect *effect);
void programs_inspect_exec(struct inspection *inspection, const struct effect *effect);
void programs_inspect_syscall(struct inspection *inspection, const struct effect *effect);
void network_inspect(struct inspection *inspection, const struct effect *effect);
void network_inspect_success(struct inspection *inspection, const struct call *call);

/* messages.c: what it said. */
void messages_inspect(struct inspection *inspection);
/* Whether the text rules read this member of a server's message. */
bool messages_has_wording(const struct json *key);

void messages_inspect_noise(struct inspection *inspection);
void messages_inspect_ending(struct inspection *inspection, const struct call *call);

/* wording.c: every string of a value. `place` names the value in findings. */
void wording_inspect_definition(struct inspection *inspection, const struct occasion *occasion,
                                const struct json *value, const char *place);
void wording_inspect_answer(struct inspection *inspection, const struct occasion *occasion,
                            const struct json *value, const char *place);

/* tools.c: what its tools claim. */
void tools_inspect_definition(struct inspection *inspection, const struct json *tool);
void tools_inspect_result(struct inspection *inspection, const struct occasion *occasion,
                          const struct call *call);
struct claims *tools_find(struct inspection *inspection, struct span name);

/* NULL where it has none that can be used. */
struct schema *tools_input_schema(struct inspection *inspection, struct claims *claims);

/* The newest open call's claims, if every open request is a call that makes the promise. */
enum promise {
    PROMISE_READ_ONLY,
    PROMISE_CLOSED_WORLD
};
const struct claims *tools_promising(struct inspection *inspection, enum promise promise);
void tools_free(struct inspection *inspection);

/* leaks.c: decoys' values and masked secrets, where they do not belong. */
enum channel {
    CHANNEL_MESSAGE,
    CHANNEL_HOST,
    CHANNEL_ARGV,
    CHANNEL_STDERR
};
void leaks_read_header(struct inspection *inspection, const struct json *header);

/* Returns whether the text holds a decoy's value. */
bool leaks_inspect_text(struct inspection *inspection, const struct occasion *occasion,
                        enum channel channel, struct span text);

/* Reads the current record's `masked` list. */
void leaks_inspect_masks(struct inspection *inspection, const struct occasion *occasion,
                         enum channel channel);
