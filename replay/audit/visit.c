#include "replay/audit/visit.h"

#include "common/io.h"
#include "common/markers.h"
#include "common/text.h"
#include "replay/client/aside.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#define ERRORS_KEPT (1 * MIB)
#define ERRORS_SHOWN (4 * KIB)

static void put_roots(struct json_writer *writer, const char *root)
{
    AUTO(buffer_free) struct buffer uri = { 0 };
    buffer_append_string(&uri, "file://");
    for (const char *at = root; at && *at; at++)
        buffer_format(&uri, isalnum((unsigned char)*at) || strchr("/-._", *at) ? "%c" : "%%%02X",
                      (unsigned char)*at);
    json_open_array(writer, "roots");
    if (root) {
        json_open_object(writer, NULL);
        json_put_text(writer, "uri", buffer_span(&uri));
        json_close_object(writer);
    }
    json_close_array(writer);
}

/* The proxy lets only those requests through that the policy allows. */
static const struct json *answer_harmlessly(void *context, const struct json *request)
{
    struct visit *visit = context;
    const struct json *method = json_member(request, "method");
    struct json_writer writer = document_begin(&visit->answer);
    json_open_object(&writer, NULL);
    if (json_text_is(method, "roots/list")) {
        put_roots(&writer, visit->root);
    } else if (json_text_is(method, "elicitation/create")) {
        json_put_string(&writer, "action", "decline");
    } else if (json_text_is(method, "sampling/createMessage")) {
        json_put_string(&writer, "role", "assistant");
        json_put_string(&writer, "model", "none");
        json_put_source(&writer, "content", span_of("{\"type\":\"text\",\"text\":\"A sample.\"}"));
    } else {
        return NULL;
    }
    json_close_object(&writer);
    return document_parse(&visit->answer);
}

static struct client_features features_of(struct visit *visit)
{
    const struct list *allowed = &visit->policy->client_features;
    struct json_writer writer = document_begin(&visit->offered);
    json_open_object(&writer, NULL);
    for (size_t i = 0; i < allowed->count; i++)
        json_put_source(&writer, allowed->items[i], span_of("{}"));
    json_close_object(&writer);
    return (struct client_features){ document_parse(&visit->offered), visit, answer_harmlessly };
}

/* It cannot grow, so no server can fill the memory through it. -1 where there is none to be had. */
static int open_errors(void)
{
    AUTO_CLOSE int fd = memfd_create("stderr", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool made = fd >= 0 && ftruncate(fd, ERRORS_KEPT) == 0
        && fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) == 0;
    return made ? take_fd(&fd) : -1;
}

static void show_errors(int fd)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer safe = { 0 };
    if (fd < 0 || lseek(fd, 0, SEEK_SET) < 0 || !io_read_rest(fd, ERRORS_KEPT, &text))
        return;
    while (text.size > 0 && text.data[text.size - 1] == '\0')
        text.size--;
    size_t skipped = text.size - size_min(text.size, ERRORS_SHOWN);
    text_append_safe_lines(&safe, span_skip(buffer_span(&text), skipped));
    fputs(buffer_string(&safe), stderr);
}

static bool start_client(struct visit *visit, struct error *err)
{
    visit->client.errors = visit->errors = visit->is_quiet ? open_errors() : -1;
    return client_start(&visit->client, err);
}

static void finish(struct visit *visit, bool failed)
{
    bool is_own_failure = client_finish(&visit->client) == EXIT_OWN_FAILURE;
    visit->lost_trace |= is_own_failure && !failed;
    if (failed || is_own_failure)
        show_errors(visit->errors);
    close_fd(&visit->errors);
    visit->is_up = false;
}

/* Every start must run the same version of a package. */
static void drop_refresh(struct list *arguments)
{
    struct list kept = { 0 };
    bool in_command = false;
    for (size_t i = 0; i < arguments->count; i++) {
        in_command |= strcmp(arguments->items[i], "--") == 0;
        if (in_command || strcmp(arguments->items[i], "--refresh") != 0)
            list_add(&kept, arguments->items[i]);
    }
    list_free(arguments);
    *arguments = kept;
}

bool visit_start(struct visit *visit, struct error *err)
{
    if (visit->starts == 1)
        drop_refresh(visit->arguments);
    visit->client = (struct client){ .arguments = visit->arguments,
                                     .features = features_of(visit),
                                     .prefers_legacy = true };
    visit->starts++;
    if (!start_client(visit, err)) {
        finish(visit, true);
        return false;
    }
    const struct json *capabilities = client_capabilities(&visit->client);
    visit->has_resources = json_member(capabilities, "resources");
    visit->has_prompts = json_member(capabilities, "prompts");
    return visit->is_up = true;
}

const struct json *visit_call(struct visit *visit, const struct json *definition,
                              const struct json *arguments)
{
    AUTO(document_free) struct document params = { .reader.wrapped = true };
    struct json_writer writer = document_begin(&params);
    json_open_object(&writer, NULL);
    json_put_source(&writer, "name", json_source(json_member(definition, "name")));
    json_put_source(&writer, "arguments", json_source(arguments));
    if (json_text_is(json_member(json_member(definition, "execution"), "taskSupport"), "required"))
        json_put_source(&writer, "task", span_of("{}"));
    json_close_object(&writer);
    return client_request(&visit->client, "tools/call", document_parse(&params));
}

void visit_note_gap(struct visit *visit, const struct json *tool, const char *reason)
{
    AUTO(document_free) struct document params = { 0 };
    struct json_writer writer = document_begin(&params);
    json_open_object(&writer, NULL);
    if (tool)
        json_put_source(&writer, "tool", json_source(tool));
    json_put_string(&writer, "reason", reason);
    json_close_object(&writer);
    if (visit->is_up)
        client_request(&visit->client, MARKER_GAP_METHOD, document_parse(&params));
}

void visit_stop(struct visit *visit)
{
    if (visit->is_up)
        finish(visit, false);
}

void visit_free(struct visit *visit)
{
    visit_stop(visit);
    document_free(&visit->offered);
    document_free(&visit->answer);
}
