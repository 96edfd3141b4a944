#include "replay/model/attempt.h"

#include "common/privacy.h"
#include "common/text.h"
#include "replay/model/dialect.h"
#include "replay/model/program.h"

#include <sysexits.h>

#define REPLY_MAX (4 * MIB)
#define QUOTED_MAX ((size_t)300)

/* A shorter one is a local server's placeholder, and would match ordinary words. */
#define KEY_SIZE_MIN ((size_t)8)

static const struct refusal {
    int from, to;
    enum attempt_end end;
    const char *recovery;
} refusals[] = {
    { 300, 399, ATTEMPT_HOPELESS, "No redirect is followed. Give the final URL." },
    { 401, 401, ATTEMPT_HOPELESS, "Check the key, and that \"keyVariable\" names its variable." },
    { 402, 402, ATTEMPT_HOPELESS, "Check the account's credit and spending limits." },
    { 403, 403, ATTEMPT_HOPELESS, "Check that the key may use this model, from here." },
    { 404, 405, ATTEMPT_HOPELESS, "Check the model's name, and the URL." },
    { 408, 409, ATTEMPT_PASSING, "Try again later." },
    { 429, 429, ATTEMPT_PASSING, "Try again later, or lower \"concurrency\"." },
    { 500, 599, ATTEMPT_PASSING, "Try again later." },
    { 0, 999, ATTEMPT_REJECTED, "Check the request's size, and the model's \"settings\"." },
};

static void hide_key(const char *key, struct buffer *text)
{
    size_t size = key ? strlen(key) : 0;
    if (size < KEY_SIZE_MIN)
        return;
    for (char *at = text->data;
         text->size && (at = memmem(at, text->size - (size_t)(at - text->data), key, size));
         at += size)
        memset(at, key[0] == '*' ? '#' : '*', size);
}

/* A command has the whole environment, and its key is somewhere in that. */
static void hide_keys(const struct model_client *client, struct buffer *text)
{
    hide_key(client->key, text);
    for (char **entry = environ; !client->endpoint && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals && privacy_looks_secret((struct span){ *entry, (size_t)(equals - *entry) }))
            hide_key(equals + 1, text);
    }
}

static void quote(const struct model_attempt *attempt, struct buffer *said, struct buffer *out)
{
    hide_keys(attempt->client, said);
    struct span text = span_trim(buffer_span(said));
    if (text.size)
        buffer_append_string(out, ": ");
    text_append_brief(out, text, QUOTED_MAX);
}

static enum attempt_end read_refusal(const struct model_attempt *attempt,
                                     const struct http_reply *reply, const struct json *body,
                                     struct error *err)
{
    const struct json *error = json_member(body, "error");
    AUTO(buffer_free) struct buffer said = { 0 }, quoted = { 0 };
    /* A 401's message may repeat a part of the key. */
    if (reply->status != 401) {
        json_decode(json_member(json_is(error, JSON_OBJECT) ? error : body, "message"), &said);
        json_decode(error, &said);
    }
    quote(attempt, &said, &quoted);
    if (reply->status == 200) {
        error_store(err, ERROR_HOST, "the provider's reply is no answer%s", buffer_string(&quoted));
        error_store_recovery(err, "Check the URL, and that \"api\" is the one that it speaks.");
        return ATTEMPT_PASSING;
    }
    int status = dialect_says_spent(body) ? 402 : reply->status;
    const struct refusal *refusal = refusals;
    while (refusal + 1 < refusals + COUNT(refusals)
           && (status < refusal->from || status > refusal->to))
        refusal++;
    error_store(err, ERROR_HOST, "the provider answered HTTP %d%s", reply->status,
                buffer_string(&quoted));
    error_store_recovery(err, "%s", refusal->recovery);
    return refusal->end;
}

static enum attempt_end try_endpoint(struct model_attempt *attempt, struct model_answer *answer,
                                     struct error *err)
{
    const struct model_client *client = attempt->client;
    struct http_request request = {
        client->endpoint, &client->headers,          "application/json",
        attempt->body,    client->model->timeout_ms, REPLY_MAX,
    };
    AUTO(http_reply_free) struct http_reply reply = { 0 };
    if (!http_post(attempt->http, &request, &reply, err)) {
        if (err->number != ETIMEDOUT)
            return ATTEMPT_PASSING;
        error_store_recovery(err, "Check that the service is running, or raise \"timeoutMs\".");
        return ATTEMPT_STALLED;
    }
    /* Arguments with a key twice are the model's mistake, and not the provider's. */
    AUTO(json_reader_free) struct json_reader reader = { .allow_duplicates = true };
    const struct json *body = json_parse(&reader, buffer_span(&reply.body));
    if (reply.status == 200 && dialect_read_body(client->model, attempt->request, body, answer))
        return ATTEMPT_ANSWERED;
    attempt->retry_after_seconds = reply.retry_after_seconds;
    return read_refusal(attempt, &reply, body, err);
}

static enum attempt_end try_command(struct model_attempt *attempt, struct model_answer *answer,
                                    struct error *err)
{
    const struct model *model = attempt->client->model;
    AUTO(program_result_free) struct program_result result = { 0 };
    if (!program_run(model, attempt->body, REPLY_MAX, &result, err))
        return err->number == ETIMEDOUT ? ATTEMPT_STALLED
            : err->number == EFBIG      ? ATTEMPT_REJECTED
                                        : ATTEMPT_HOPELESS;
    if (result.status != 0) {
        AUTO(buffer_free) struct buffer quoted = { 0 };
        hide_keys(attempt->client, &result.complaint); /* Before a cut can halve one. */
        if (result.complaint.size > QUOTED_MAX)
            buffer_consume(&result.complaint, result.complaint.size - QUOTED_MAX);
        quote(attempt, &result.complaint, &quoted);
        error_store(err, ERROR_HOST, "the model's command ended with status %d%s", result.status,
                    buffer_string(&quoted));
        error_store_recovery(err, "Run it by hand, with a request on its stdin.");
        return result.status == EX_TEMPFAIL ? ATTEMPT_PASSING : ATTEMPT_REJECTED;
    }
    AUTO(json_reader_free) struct json_reader reader = { .allow_duplicates = true };
    const struct json *body = json_parse(&reader, buffer_span(&result.output));
    if (!dialect_read_body(model, attempt->request, body, answer))
        buffer_append(&answer->text, span_trim(buffer_span(&result.output)));
    return ATTEMPT_ANSWERED;
}

enum attempt_end model_attempt_make(struct model_attempt *attempt, struct model_answer *answer,
                                    struct error *err)
{
    const struct model_client *client = attempt->client;
    model_answer_free(answer);
    attempt->retry_after_seconds = 0;
    enum attempt_end end =
        client->endpoint ? try_endpoint(attempt, answer, err) : try_command(attempt, answer, err);
    hide_keys(client, &answer->text);
    for (size_t i = 0; i < answer->call_count; i++) {
        hide_keys(client, &answer->calls[i].tool);
        hide_keys(client, &answer->calls[i].arguments);
    }
    return end;
}
