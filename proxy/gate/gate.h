/* The gate rules on each message by the policy. It does no I/O and reads no clock. */
#pragma once

#include "common/digest.h"
#include "common/mcp/message.h"
#include "common/policy/policy.h"
#include "proxy/gate/methods.h"
#include "proxy/gate/tools.h"

/* Past this many, the oldest task can no longer be asked about. */
#define GATE_TASKS_MAX ((size_t)16384)

struct task_ring {
    struct digest *ids;
    size_t added;
    void *index; /* A search tree of `ids`: a server may list millions of tasks. */
};

struct gate {
    const struct policy *policy;
    struct tools tools;
    struct task_ring tasks[PEERS]; /* Those that each side's requests made. */
};

struct ruling {
    enum reason refusal; /* REASON_NONE lets it pass. */
    const struct method *method;
    int64_t bound_ms;
    struct tool_ruling tool;
};

void gate_init(struct gate *gate, const struct policy *policy);
void gate_free(struct gate *gate);

/* Rules on a request or a notification by its method, whatever its id. */
struct ruling gate_judge(const struct gate *gate, enum side from, const struct message *message);

/* Rules on a reply to a request of this method. */
enum reason gate_judge_reply(const struct gate *gate, enum side from, const struct method *method,
                             const struct message *reply);

/* Whether `asker` may see this item of the list that the method returns. */
bool gate_shows(const struct gate *gate, enum side asker, const struct method *method,
                const struct json *item);

/* Notes the task that a result stands for, if any, so that its asker may ask about it. */
void gate_note_reply(struct gate *gate, enum side asker, const struct method *method,
                     const struct json *result);
