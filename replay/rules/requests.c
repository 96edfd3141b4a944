#include "replay/rules/requests.h"

#include "common/json/peek.h"
#include "common/json/scan.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/places.h"
#include "replay/calls/stream.h"
#include "replay/spans.h"

/* What lies past a bound does not count as asked for, which errs towards a finding. */
#define STRING_BYTES_MAX (16 * KIB)
#define REQUEST_BYTES_MAX (128 * KIB)
#define OPEN_BYTES_MAX (8 * MIB)
#define RECENT_BYTES (16 * KIB)

/* A closed request keeps so much memory for the next. */
#define KEPT_BYTES ((size_t)256)

static void append_part(struct buffer *text, struct span part, size_t limit)
{
    buffer_append(text, span_head(part, strnlen(part.data, size_min(part.size, limit))));
    buffer_append_byte(text, '\0');
}

static bool is_key(const struct json *root, const struct json *string)
{
    const char *after = string->data + string->size;
    const char *end = root->data + root->size;
    while (after < end && json_is_space(*after))
        after++;
    return after < end && *after == ':';
}

static void copy_strings(struct requests *requests, struct buffer *text, const struct json *root)
{
    const struct json *key = NULL;
    for (const struct json *token = root; root && token < root + root->extent; token++) {
        if (text->size > REQUEST_BYTES_MAX || requests->bytes + text->size > OPEN_BYTES_MAX)
            return;
        if (!json_is(token, JSON_STRING))
            continue;
        if (is_key(root, token)) {
            key = token;
            continue;
        }
        append_part(text, key ? json_text(key, &requests->scratch) : span_of(""),
                    REQUEST_NAME_BYTES);
        append_part(text, json_text(token, &requests->scratch), STRING_BYTES_MAX);
    }
}

void requests_open(struct requests *requests, int64_t seq, bool is_call, const struct json *params)
{
    if (requests->open.count == 2 * OPEN_CALLS_MAX)
        requests_close(requests, ((struct request *)docket_at(&requests->open, 0))->seq);
    struct request *request = requests->spare ?: memory_new(1, sizeof(*request));
    requests->spare = request->next_spare;
    *request = (struct request){ .seq = seq, .is_call = is_call, .text = request->text };
    request->text.size = 0;
    docket_add(&requests->open, seq, request);
    struct span tool = json_text(json_peek(params, "name"), &requests->scratch);
    buffer_append(&request->text, span_head(tool, is_call ? REQUEST_NAME_BYTES : 0));
    request->tool_size = request->text.size;
    copy_strings(requests, &request->text, is_call ? json_peek(params, "arguments") : params);
    requests->bytes += request->text.size;
}

static struct span arguments_of(const struct request *request)
{
    return span_skip(buffer_span(&request->text), request->tool_size);
}

static void request_free(struct request *request)
{
    buffer_free(&request->text);
    buffer_free(&request->dialled);
    free(request);
}

void requests_close(struct requests *requests, int64_t seq)
{
    struct request *request = docket_remove(&requests->open, seq);
    if (!request)
        return;
    buffer_append(&requests->recent, span_head(arguments_of(request), RECENT_BYTES));
    if (requests->recent.size > 2 * RECENT_BYTES)
        buffer_consume(&requests->recent, requests->recent.size - RECENT_BYTES);
    requests->bytes -= request->text.size;
    if (request->text.capacity > KEPT_BYTES || request->dialled.data) {
        request_free(request);
        return;
    }
    request->next_spare = requests->spare;
    requests->spare = request;
}

struct request *requests_find(struct requests *requests, int64_t seq)
{
    return docket_find(&requests->open, seq);
}

struct request *requests_newest(struct requests *requests)
{
    return requests->open.count ? docket_at(&requests->open, requests->open.count - 1) : NULL;
}

struct span request_tool(const struct request *request)
{
    return span_head(buffer_span(&request->text), request->tool_size);
}

bool requests_next_argument(struct requests *requests, struct argument *argument)
{
    for (; argument->passed < size_min(requests->open.count, REQUESTS_CONSULTED);
         argument->passed++) {
        argument->request = docket_at(&requests->open, requests->open.count - 1 - argument->passed);
        struct span rest = span_skip(arguments_of(argument->request), argument->offset);
        if (rest.size > 0) {
            argument->key = span_of(rest.data);
            argument->value = span_of(rest.data + argument->key.size + 1);
            argument->offset += argument->key.size + argument->value.size + 2;
            return true;
        }
        argument->offset = 0;
    }
    return false;
}

bool requests_mention(struct requests *requests, struct span text)
{
    if (text.size == 0 || span_has(text, '\0'))
        return false;
    AUTO_FREE char *wanted = span_copy(text);
    for (struct argument each = { 0 }; requests_next_argument(requests, &each);)
        if (strcasestr(each.value.data, wanted))
            return true;
    return span_contains(buffer_span(&requests->recent), text);
}

/* A word means the same to a tool as to a shell. */
static bool leads_to(struct span word, struct span path, const char *workspace)
{
    static const char *const starts[][2] = {
        { "file://", "" },
        { "~", SANDBOX_HOME },
        { "$HOME", SANDBOX_HOME },
        { "/", "/" },
    };
    size_t i = 0;
    while (i < COUNT(starts) && !span_starts_with(word, starts[i][0]))
        i++;
    AUTO(buffer_free) struct buffer joined = { 0 };
    AUTO(buffer_free) struct buffer tidy = { 0 };
    if (i < COUNT(starts))
        buffer_append_string(&joined, starts[i][1]);
    else
        buffer_format(&joined, "%s/", workspace ? workspace : "");
    buffer_append(&joined, span_skip(word, i < COUNT(starts) ? strlen(starts[i][0]) : 0));
    path_tidy(buffer_span(&joined), &tidy);
    return word.size > 0 && tidy.size > 1 && path_within(path, buffer_string(&tidy));
}

struct request *requests_naming(struct requests *requests, struct span path, const char *workspace)
{
    for (struct argument each = { 0 }; requests_next_argument(requests, &each);) {
        if (leads_to(each.value, path, workspace))
            return each.request;
        for (struct span word, rest = each.value; request_word_next(&rest, &word);)
            if (span_contains(path, span_base_name(word)) && leads_to(word, path, workspace))
                return each.request;
    }
    return NULL;
}

static bool parts_words(char byte)
{
    return span_has(span_of(" \t\r\n\"'`;,|&<>()="), byte);
}

bool request_word_next(struct span *text, struct span *word)
{
    while (text->size > 0 && parts_words(text->data[0]))
        *text = span_skip(*text, 1);
    size_t size = 0;
    while (size < text->size && !parts_words(text->data[size]))
        size++;
    *word = span_head(*text, size);
    *text = span_skip(*text, size);
    return size > 0;
}

bool request_words_have(struct span text, struct span name)
{
    for (struct span word; request_word_next(&text, &word);)
        if (span_equals(span_base_name(word), name))
            return true;
    return false;
}

void requests_free(struct requests *requests)
{
    for (size_t i = 0; i < requests->open.count; i++)
        request_free(docket_at(&requests->open, i));
    for (struct request *spare; (spare = requests->spare); request_free(spare))
        requests->spare = spare->next_spare;
    docket_free(&requests->open);
    buffer_free(&requests->recent);
    buffer_free(&requests->scratch);
}
