/*
 * Asks a model. What the model said is an answer, even where it is empty, cut off or a refusal.
 * What kept it from saying anything is an error.
 */
#pragma once

#include "replay/http/http.h"
#include "replay/model/model.h"

#include <pthread.h>

/* The longest wait that a provider may ask for. Past it, the client gives up. */
#define MODEL_WAIT_MAX_SECONDS 60

struct model_request {
    struct span system; /* May be empty. */
    struct span prompt;
    const struct json *tools;  /* An array of MCP tool definitions, or NULL. */
    const struct json *schema; /* Asks for JSON of this shape. The caller still checks. Or NULL. */
};

enum model_stop {
    MODEL_FINISHED,
    MODEL_CUT_OFF,
    MODEL_REFUSED,
};

struct model_call {
    struct buffer tool;      /* Under the name that the request gave it, if it gave it. */
    struct buffer arguments; /* The model's own text, which need not be JSON. May be empty. */
};

/* A stranger's bytes. A zeroed one is ready, and may be used again. */
struct model_answer {
    enum model_stop stop;
    struct buffer text;
    struct model_call *calls;
    size_t call_count;
    int64_t input_tokens; /* 0 where the provider did not say. */
    int64_t output_tokens;
};

/* Any thread may use it once it is open. It must not be moved. */
struct model_client {
    const struct model *model;
    void (*pause)(int64_t ms); /* Sleeps. A test may replace it. */

    char *endpoint;
    char *key;
    struct list headers;

    pthread_mutex_t lock;
    pthread_cond_t freed;
    struct http_client idle[MODEL_CONCURRENCY_MAX];
    size_t idle_count;
    int64_t calls;    /* Attempts so far. */
    int64_t setbacks; /* Requests in a row that the provider never answered. */
    bool halted;      /* Asking again is of no use, so every request now fails with `cause`. */
    struct error cause;
};

/* Reads the key, and contacts nobody. The model must outlive the client. Close it in any case. */
bool model_client_open(struct model_client *client, const struct model *model, struct error *err);
void model_client_close(struct model_client *client);

/* Waits for a turn, asks, and retries what may pass. An error is safe to print and to store. */
bool model_ask(struct model_client *client, const struct model_request *request,
               struct model_answer *answer, struct error *err);

/* Hears of one request. Either `answer` or `err` is NULL. False starts no more of them. */
typedef bool model_listener(void *context, size_t index, const struct model_answer *answer,
                            const struct error *err);

/* Asks `concurrency` at a time. The listener hears of one at a time, in any order and thread. */
void model_ask_all(struct model_client *client, const struct model_request *requests, size_t count,
                   model_listener *listener, void *context);

/* The JSON object that is all of a text, apart from a code fence or leading <think> block. */
const struct json *model_text_object(struct span text, struct json_reader *reader);

void model_answer_free(struct model_answer *answer);
