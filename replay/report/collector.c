#include "replay/report/collector.h"

#include "common/memory.h"
#include "replay/report/spans.h"
#include "replay/report/wording.h"

#include <ctype.h>

#define BATCH_BYTES MIB
#define TIMEOUT_MS 30000
#define TRIES 4
#define WAIT_SECONDS_MAX 30

struct batch {
    struct collector *collector;
    const struct exhibit *exhibit;
    struct document request;
    struct json_writer writer;
    size_t spans;
    bool failed;
    struct error *err;
};

static void append_percent_decoded(struct buffer *out, struct span text)
{
    while (text.size > 0) {
        bool is_code = text.size >= 3 && text.data[0] == '%'
            && isxdigit((unsigned char)text.data[1]) && isxdigit((unsigned char)text.data[2]);
        char byte = text.data[0];
        if (is_code)
            byte = (char)strtol((char[]){ text.data[1], text.data[2], '\0' }, NULL, 16);
        buffer_append_byte(out, byte);
        text = span_skip(text, is_code ? 3 : 1);
    }
}

/* From the variables that OpenTelemetry's exporters read, so that no key is on a command line. */
static bool read_headers(struct list *headers, struct error *err)
{
    const char *variable = "OTEL_EXPORTER_OTLP_TRACES_HEADERS";
    const char *pairs = getenv(variable);
    if (!pairs || !*pairs)
        pairs = getenv(variable = "OTEL_EXPORTER_OTLP_HEADERS");
    for (struct span pair, rest = span_of(pairs ? pairs : ""); span_split(&rest, ',', &pair);) {
        AUTO(buffer_free) struct buffer value = { 0 };
        struct span name = { 0 };
        if (span_trim(pair).size == 0)
            continue;
        if (span_has(pair, '='))
            span_split(&pair, '=', &name);
        append_percent_decoded(&value, span_trim(pair));
        if (!http_header_add(headers, span_trim(name), buffer_span(&value), err))
            return error_advise(err, "Write %s as NAME=VALUE,NAME=VALUE.", variable);
    }
    return true;
}

bool collector_open(struct collector *collector, const char *endpoint, struct error *err)
{
    if (!http_check_url(endpoint, err))
        return false;
    const char *host = strstr(endpoint, "://") + 3;
    const char *path = host + strcspn(host, "/?#");
    size_t path_size = strcspn(path, "?#");
    collector->url = path_size > 1
        ? string_copy(endpoint)
        : string_format("%.*s/v1/traces%s", (int)(path - endpoint), endpoint, path + path_size);
    return read_headers(&collector->headers, err);
}

static bool is_worth_retrying(const struct http_reply *reply)
{
    return (reply->status == 429 || (reply->status >= 502 && reply->status <= 504))
        && reply->retry_after_seconds <= WAIT_SECONDS_MAX;
}

static bool judge(const struct batch *batch, const struct http_reply *reply)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO_FREE char *said = wording_safe(span_trim(buffer_span(&reply->body)), 300);
    const struct json *partial =
        json_member(json_parse(&reader, buffer_span(&reply->body)), "partialSuccess");
    AUTO_FREE char *rejected = wording_of(json_member(partial, "rejectedSpans"), 32);
    bool accepted = reply->status >= 200 && reply->status < 300;
    if (accepted && (!rejected || strcmp(rejected, "0") == 0))
        return true;
    error_store(batch->err, ERROR_HOST,
                "the collector refused spans, after %zu that it took: HTTP %d %s",
                batch->collector->sent, reply->status, said);
    if (reply->status == 401 || reply->status == 403)
        return error_advise(batch->err,
                            "Put its key in OTEL_EXPORTER_OTLP_HEADERS, as NAME=VALUE.");
    return error_advise(batch->err, "Check its log, and that this is its OTLP/HTTP port (4318).");
}

static bool post(struct batch *batch)
{
    struct collector *collector = batch->collector;
    AUTO(http_reply_free) struct http_reply reply = { 0 };
    struct http_request request = {
        .url = collector->url,
        .headers = &collector->headers,
        .content_type = "application/json",
        .body = buffer_span(&batch->request.text),
        .timeout_ms = TIMEOUT_MS,
        .reply_max = MIB,
    };
    for (unsigned tries = 1;; tries++) {
        if (!http_post(&collector->client, &request, &reply, batch->err))
            return false;
        if (tries == TRIES || !is_worth_retrying(&reply))
            return judge(batch, &reply);
        sleep(reply.retry_after_seconds ? (unsigned)reply.retry_after_seconds : 1U << (tries - 1));
    }
}

static void flush(struct batch *batch)
{
    if (batch->spans == 0)
        return;
    spans_close_resource(&batch->writer);
    json_close_array(&batch->writer);
    json_close_object(&batch->writer);
    batch->failed = !post(batch);
    batch->collector->sent += batch->failed ? 0 : batch->spans;
    batch->spans = 0;
}

static void take_span(void *context, struct span json)
{
    struct batch *batch = context;
    if (batch->failed)
        return;
    if (batch->spans++ == 0) {
        batch->writer = document_begin(&batch->request);
        json_open_object(&batch->writer, NULL);
        json_open_array(&batch->writer, "resourceSpans");
        spans_open_resource(&batch->writer, batch->exhibit);
    }
    json_put_source(&batch->writer, NULL, json);
    if (batch->request.text.size >= BATCH_BYTES)
        flush(batch);
}

bool collector_send(struct collector *collector, const struct report *report, struct error *err)
{
    struct batch batch = { collector, .err = err };
    for (size_t i = 0; i < report->exhibits.count && !batch.failed; i++) {
        batch.exhibit = &report->exhibits.items[i];
        if (spans_make(batch.exhibit, report->with_content, take_span, &batch, err))
            flush(&batch);
        else
            batch.failed = true;
    }
    document_free(&batch.request);
    return !batch.failed;
}

void collector_free(struct collector *collector)
{
    free(collector->url);
    list_free(&collector->headers);
    http_client_free(&collector->client);
}
