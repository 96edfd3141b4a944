#include "replay/model/client.h"

#include "common/clock.h"
#include "common/memory.h"
#include "replay/model/attempt.h"
#include "replay/model/dialect.h"

#include <sodium.h>
#include <time.h>

#define BACKOFF_FIRST_MS INT64_C(500)
#define BACKOFF_DOUBLINGS_MAX 5

/* After this many requests in a row have gone unanswered, the provider counts as down. */
#define SETBACKS_MAX 5

static void sleep_for(int64_t ms)
{
    struct timespec rest = { ms / 1000, ms % 1000 * NS_PER_MS };
    while (nanosleep(&rest, &rest) < 0 && errno == EINTR)
        continue;
}

static bool add_key(struct model_client *client, struct error *err)
{
    const struct model *model = client->model;
    const char *value = getenv(model->key_variable);
    struct span key = span_trim(span_of(value ? value : ""));
    if (key.size == 0) {
        /* Names are upper case. Anything else may be the key itself. */
        bool is_name = !strpbrk(model->key_variable, "abcdefghijklmnopqrstuvwxyz");
        error_store(err, ERROR_HOST, "the model's key is missing: %s is not set",
                    is_name ? model->key_variable : "the variable in \"keyVariable\"");
        return error_advise(err, "Export the key under that name.");
    }
    client->key = span_copy(key);
    AUTO_FREE char *header = string_format("%s%s", model->dialect->key_prefix, client->key);
    return http_header_add(&client->headers, span_of(model->dialect->key_header), span_of(header),
                           err);
}

bool model_client_open(struct model_client *client, const struct model *model, struct error *err)
{
    *client = (struct model_client){
        .model = model,
        .pause = sleep_for,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .freed = PTHREAD_COND_INITIALIZER,
        .idle_count = size_min((size_t)model->concurrency, MODEL_CONCURRENCY_MAX),
    };
    if (model->dialect == &command_dialect)
        return true;
    client->endpoint = dialect_endpoint(model);
    if (model->dialect->header)
        list_add(&client->headers, model->dialect->header);
    return (!model->key_variable || add_key(client, err)) && http_check_url(client->endpoint, err);
}

void model_client_close(struct model_client *client)
{
    for (size_t i = 0; i < client->idle_count; i++)
        http_client_free(&client->idle[i]);
    client->idle_count = 0;
    free(take_string(&client->endpoint));
    free(take_string(&client->key));
    list_free(&client->headers);
}

static struct http_client await_turn(struct model_client *client)
{
    pthread_mutex_lock(&client->lock);
    while (client->idle_count == 0)
        pthread_cond_wait(&client->freed, &client->lock);
    struct http_client http = client->idle[--client->idle_count];
    pthread_mutex_unlock(&client->lock);
    return http;
}

static void end_turn(struct model_client *client, struct http_client http, enum attempt_end end,
                     const struct error *err)
{
    pthread_mutex_lock(&client->lock);
    client->idle[client->idle_count++] = http;
    client->setbacks =
        end == ATTEMPT_ANSWERED || end == ATTEMPT_REJECTED ? 0 : client->setbacks + 1;
    if (!client->halted && (end == ATTEMPT_HOPELESS || client->setbacks >= SETBACKS_MAX)) {
        client->halted = true;
        client->cause = *err;
    }
    pthread_cond_signal(&client->freed);
    pthread_mutex_unlock(&client->lock);
}

static bool count_call(struct model_client *client, struct error *err)
{
    pthread_mutex_lock(&client->lock);
    bool may = !client->halted && client->calls < client->model->max_calls;
    if (may) {
        client->calls++;
    } else if (client->halted) {
        *err = client->cause;
    } else {
        error_store(err, ERROR_HOST, "the cap of %lld calls to the model is reached",
                    (long long)client->model->max_calls);
        error_store_recovery(err, "Run the command again to go on, or raise \"maxCalls\".");
    }
    pthread_mutex_unlock(&client->lock);
    return may;
}

/* The jitter keeps requests that failed together from returning together. */
static int64_t backoff_ms(int64_t retry)
{
    int64_t ms =
        BACKOFF_FIRST_MS << (retry < BACKOFF_DOUBLINGS_MAX ? retry : BACKOFF_DOUBLINGS_MAX);
    return ms + randombytes_uniform((uint32_t)ms / 4);
}

static enum attempt_end persist(struct model_client *client, struct model_attempt *attempt,
                                struct model_answer *answer, struct error *err)
{
    for (int64_t retry = 0; count_call(client, err); retry++) {
        enum attempt_end end = model_attempt_make(attempt, answer, err);
        if (end != ATTEMPT_PASSING)
            return end;
        int64_t asked = attempt->retry_after_seconds;
        if (asked > MODEL_WAIT_MAX_SECONDS) {
            error_store_recovery(err, "It asks for a wait of %lld seconds. Try again then.",
                                 (long long)asked);
            return ATTEMPT_HOPELESS;
        }
        if (retry == client->model->retries)
            return end;
        client->pause(asked ? asked * 1000 : backoff_ms(retry));
    }
    return ATTEMPT_HOPELESS;
}

bool model_ask(struct model_client *client, const struct model_request *request,
               struct model_answer *answer, struct error *err)
{
    AUTO(buffer_free) struct buffer body = { 0 };
    dialect_write_body(client->model, request, &body);
    buffer_append_byte(&body, '\n');
    struct http_client http = await_turn(client);
    struct model_attempt attempt = { client, request, buffer_span(&body), .http = &http };
    enum attempt_end end = persist(client, &attempt, answer, err);
    end_turn(client, http, end, err);
    return end == ATTEMPT_ANSWERED;
}

struct batch {
    struct model_client *client;
    const struct model_request *requests;
    size_t count;
    model_listener *listener;
    void *context;
    pthread_mutex_t lock;
    size_t next;
};

static void *work_through(void *argument)
{
    struct batch *batch = argument;
    AUTO(model_answer_free) struct model_answer answer = { 0 };
    struct error err;
    pthread_mutex_lock(&batch->lock);
    while (batch->next < batch->count) {
        size_t index = batch->next++;
        pthread_mutex_unlock(&batch->lock);
        bool answered = model_ask(batch->client, &batch->requests[index], &answer, &err);
        pthread_mutex_lock(&batch->lock);
        if (!batch->listener(batch->context, index, answered ? &answer : NULL,
                             answered ? NULL : &err))
            batch->next = batch->count;
    }
    pthread_mutex_unlock(&batch->lock);
    return NULL;
}

void model_ask_all(struct model_client *client, const struct model_request *requests, size_t count,
                   model_listener *listener, void *context)
{
    struct batch batch = {
        client, requests, count, listener, context, PTHREAD_MUTEX_INITIALIZER, 0
    };
    pthread_t helpers[MODEL_CONCURRENCY_MAX];
    size_t wanted = size_min(count, size_min((size_t)client->model->concurrency, COUNT(helpers)));
    size_t hired = 0;
    while (hired + 1 < wanted && pthread_create(&helpers[hired], NULL, work_through, &batch) == 0)
        hired++;
    work_through(&batch);
    for (size_t i = 0; i < hired; i++)
        pthread_join(helpers[i], NULL);
}

/* Nothing is searched for: an object that the model only quotes must not pass as its own. */
const struct json *model_text_object(struct span text, struct json_reader *reader)
{
    text = span_trim(text);
    if (span_starts_with(text, "<think>")) {
        const char *end = memmem(text.data, text.size, "</think>", strlen("</think>"));
        if (end)
            text = span_trim(span_skip(text, (size_t)(end - text.data) + strlen("</think>")));
    }
    if (text.size > 2 * strlen("```") && span_starts_with(text, "```")
        && span_ends_with(text, "```")) {
        text.size -= strlen("```");
        text =
            span_skip(text, span_starts_with(text, "```json") ? strlen("```json") : strlen("```"));
    }
    const struct json *value = json_parse(reader, text);
    return json_is(value, JSON_OBJECT) ? value : NULL;
}

void model_answer_free(struct model_answer *answer)
{
    for (size_t i = 0; i < answer->call_count; i++) {
        buffer_free(&answer->calls[i].tool);
        buffer_free(&answer->calls[i].arguments);
    }
    free(answer->calls);
    buffer_free(&answer->text);
    *answer = (struct model_answer){ 0 };
}
