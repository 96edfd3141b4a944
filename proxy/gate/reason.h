/* Why a message was not simply forwarded. The name goes into the trace and into any refusal. */
#pragma once

enum reason {
    REASON_NONE,

    REASON_TOOL_NOT_AUTHORIZED,
    REASON_RESOURCE_NOT_AUTHORIZED,
    REASON_PROMPT_NOT_AUTHORIZED,
    REASON_METHOD_NOT_AUTHORIZED,
    REASON_TASK_NOT_AUTHORIZED,
    REASON_ARGUMENTS_NOT_AUTHORIZED,
    REASON_CALL_BUDGET_SPENT,
    REASON_TOOL_CHANGED,
    REASON_PIN_UNCHECKED,
    REASON_PIN_CHECK,

    REASON_TIMEOUT,
    REASON_SERVER_EXITED,
    REASON_SERVER_NOT_READING,
    REASON_CLIENT_CLOSED,
    REASON_TRACE_FAILED,

    REASON_LIST_FILTERED,
    REASON_CAPABILITIES_STRIPPED,
    REASON_ID_MAPPED,
    REASON_CARRIAGE_RETURN,

    REASON_LATE_REPLY,
    REASON_UNMATCHED_REPLY,
    REASON_UNMATCHED_CANCELLATION,
    REASON_INVALID_ID,
    REASON_ID_IN_USE,
    REASON_TOO_MANY_REQUESTS,
    REASON_INVALID_PARAMS,
    REASON_INVALID_REPLY,

    REASON_DUPLICATE_KEY,
    REASON_LOOKALIKE_KEY,
    REASON_REQUEST_AND_REPLY,
    REASON_BATCH,

    /* From here on, the line is no message at all. */
    REASON_INVALID_JSON,
    REASON_NOT_JSON_RPC,
    REASON_MESSAGE_TOO_LARGE,
    REASON_MESSAGE_TOO_DEEP,
    REASON_FRAGMENT,
    REASON_COUNT,
};

struct reason_row {
    const char *name;
    int code;         /* Of the error that refuses a request for it. */
    const char *text; /* The cause and the remedy, for whoever gets that error. */
};

extern const struct reason_row reasons[REASON_COUNT];
