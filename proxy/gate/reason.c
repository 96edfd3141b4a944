#include "proxy/gate/reason.h"

#include "common/mcp/message.h"

/* clang-format off */
const struct reason_row reasons[REASON_COUNT] = {
    [REASON_TOOL_NOT_AUTHORIZED] = { "tool-not-authorized", RPC_INVALID_PARAMS,
        "the policy does not allow this tool. Its owner can add it with --allow-tool." },
    [REASON_RESOURCE_NOT_AUTHORIZED] = { "resource-not-authorized", RPC_INVALID_PARAMS,
        "the policy does not allow this resource. Its owner can add it with --allow-resource." },
    [REASON_PROMPT_NOT_AUTHORIZED] = { "prompt-not-authorized", RPC_INVALID_PARAMS,
        "the policy does not allow this prompt. Its owner can add it with --allow-prompt." },
    [REASON_METHOD_NOT_AUTHORIZED] = { "method-not-authorized", RPC_METHOD_NOT_FOUND,
        "the policy does not allow this method. Its owner can add it with --allow-method, or "
        "with --allow-feature for sampling, elicitation and roots." },
    [REASON_TASK_NOT_AUTHORIZED] = { "task-not-authorized", RPC_INVALID_PARAMS,
        "no allowed request on this connection made that task." },
    [REASON_CALL_BUDGET_SPENT] = { "call-budget-spent", RPC_INVALID_PARAMS,
        "this tool has had all the calls that maxCalls allows. The call was not made." },
    [REASON_ARGUMENTS_NOT_AUTHORIZED] = { "arguments-not-authorized", RPC_INVALID_PARAMS,
        "the policy does not allow these arguments. The call was not made." },
    [REASON_TOOL_CHANGED] = { "tool-changed", RPC_INVALID_PARAMS,
        "this tool is no longer the one that was pinned. The call was not made. The policy's owner "
        "can review it with `bellglass policy pin`." },
    [REASON_PIN_UNCHECKED] = { "pin-unchecked", RPC_NO_ANSWER,
        "this tool is pinned, but the server did not list its tools. The call was not made." },
    [REASON_PIN_CHECK] = { "pin-check", 0, NULL },

    [REASON_TIMEOUT] = { "timeout", RPC_NO_ANSWER,
        "no reply came within the policy's time bound. The request's effect is unknown: it may "
        "have been carried out in whole or in part." },
    [REASON_SERVER_EXITED] = { "server-exited", RPC_NO_ANSWER,
        "the server ended without a reply. Its stderr may say why." },
    [REASON_SERVER_NOT_READING] = { "server-not-reading", RPC_NO_ANSWER,
        "the server has stopped reading, so the request was not sent. Restart the server." },
    [REASON_CLIENT_CLOSED] = { "client-closed", RPC_NO_ANSWER,
        "the client has closed the connection." },
    [REASON_TRACE_FAILED] = { "trace-failed", RPC_NO_ANSWER,
        "the trace cannot be written, so the server was stopped. Free some space, or raise "
        "traceMiB." },

    [REASON_LIST_FILTERED] = { "list-filtered", 0, NULL },
    [REASON_CAPABILITIES_STRIPPED] = { "capabilities-stripped", 0, NULL },
    [REASON_ID_MAPPED] = { "id-mapped", 0, NULL },
    [REASON_CARRIAGE_RETURN] = { "carriage-return", 0, NULL },
    [REASON_LATE_REPLY] = { "late-reply", 0, NULL },
    [REASON_UNMATCHED_REPLY] = { "unmatched-reply", 0, NULL },
    [REASON_UNMATCHED_CANCELLATION] = { "unmatched-cancellation", 0, NULL },

    [REASON_INVALID_ID] = { "invalid-id", RPC_INVALID_REQUEST,
        "an id must be a string of at most 1 KiB, or an integer below 2^53." },
    [REASON_ID_IN_USE] = { "id-in-use", RPC_INVALID_REQUEST,
        "a request was refused because its id is still in flight. Give each its own." },
    [REASON_TOO_MANY_REQUESTS] = { "too-many-requests", RPC_NO_ANSWER,
        "16384 requests are in flight. Wait for some replies, then send it again." },
    [REASON_INVALID_PARAMS] = { "invalid-params", RPC_INVALID_PARAMS,
        "params must name the tool, prompt, resource or task with a string." },
    [REASON_INVALID_REPLY] = { "invalid-reply", RPC_NO_ANSWER,
        "a part of the reply that must be judged has the wrong type." },

    [REASON_DUPLICATE_KEY] = { "duplicate-key", RPC_INVALID_REQUEST,
        "an object has the same key twice. Send each once." },
    [REASON_LOOKALIKE_KEY] = { "lookalike-key", RPC_INVALID_REQUEST,
        "a key could be mistaken for one that MCP defines. Spell it exactly." },
    [REASON_REQUEST_AND_REPLY] = { "request-and-reply", RPC_INVALID_REQUEST,
        "a message has both a method and a result or error. Send one or the other." },
    [REASON_BATCH] = { "batch", RPC_INVALID_REQUEST,
        "batches are not accepted. Send each message on a line of its own." },

    [REASON_INVALID_JSON] = { "invalid-json", RPC_PARSE_ERROR,
        "a line is not valid JSON. Send each message as one line of UTF-8." },
    [REASON_NOT_JSON_RPC] = { "not-json-rpc", RPC_INVALID_REQUEST,
        "a message needs \"jsonrpc\": \"2.0\", and one of method, result and error." },
    [REASON_MESSAGE_TOO_LARGE] = { "message-too-large", RPC_NO_ANSWER,
        "a message is too large. The policy's owner can raise --limit messageMiB=N." },
    [REASON_MESSAGE_TOO_DEEP] = { "message-too-deep", RPC_INVALID_REQUEST,
        "a message is nested more than 512 levels deep. Flatten it." },
    [REASON_FRAGMENT] = { "fragment", RPC_PARSE_ERROR,
        "the stream ended inside a line. End each message with a line feed." },
};
/* clang-format on */
