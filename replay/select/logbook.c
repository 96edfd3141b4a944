#include "replay/select/logbook.h"

#include "common/io.h"
#include "common/path.h"
#include "common/utf8.h"

#include <fcntl.h>
#include <sys/file.h>

/* Of what a model says beside its calls. It is kept to show why there was none. */
#define TEXT_KEPT ((size_t)2000)

/* How each of our lines starts. */
#define LINE_START "{\"id\":\""

static size_t size_without_torn_line(struct span bytes)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const char *end = memrchr(bytes.data, '\n', bytes.size);
    size_t whole = end ? (size_t)(end - bytes.data) + 1 : 0;
    struct span last = span_skip(bytes, whole);
    bool is_ours =
        span_equals(span_head(last, strlen(LINE_START)), span_head(span_of(LINE_START), last.size));
    /* A cut inside a word or an escape may show as another flaw, but then one at the very end. */
    bool is_torn = !json_parse(&reader, last)
        && (reader.flaw == JSON_ENDS_EARLY
            || (reader.flaw_offset + strlen("\\u0000") >= last.size && !span_ends_with(last, "}")));
    return is_ours && is_torn ? whole : bytes.size;
}

static bool take_over(struct logbook *logbook, struct buffer *bytes, struct error *err)
{
    const char *path = logbook->path;
    logbook->fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (logbook->fd < 0)
        return error_errno(err, "cannot write %s", path);
    if (!path_is_file(path)) {
        error_store(err, ERROR_USAGE, "%s is not a regular file", path);
        return error_advise(err, "Name one with --outputs, so that the answers can be read back.");
    }
    if (flock(logbook->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        error_store(err, ERROR_HOST, "another `select` is writing %s", path);
        return error_advise(err, "Wait for it, or name another file with --outputs.");
    }
    return io_read_rest(logbook->fd, RECORDS_SIZE_MAX, bytes)
        || error_errno(err, "cannot read %s", path);
}

bool logbook_open(struct logbook *logbook, const char *path, struct outputs *outputs,
                  struct defects *defects, struct error *err)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    *logbook = (struct logbook){ .path = path };
    if (!take_over(logbook, &bytes, err))
        return false;
    struct span kept = span_head(buffer_span(&bytes), size_without_torn_line(buffer_span(&bytes)));
    AUTO(records_free) struct records records;
    records_start(&records, path, kept, defects);
    outputs_read(outputs, &records);
    if (records.is_list || !utf8_is_valid(kept) || span_has(kept, '\0'))
        config_defect(&records.config, NULL, "Save it so, or name another file with --outputs.",
                      "answers can be added only to JSON Lines in UTF-8");
    logbook->lacks_line_end = kept.size > 0 && !span_ends_with(kept, "\n");
    return defects_none(defects, err)
        && (kept.size == bytes.size || ftruncate(logbook->fd, (off_t)kept.size) == 0
            || error_errno(err, "cannot write %s", path));
}

/* Arguments that are no JSON object are kept as the text that they were. */
static void put_call(struct json_writer *writer, const struct model_call *call, bool as_text)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *arguments = json_parse(&reader, buffer_span(&call->arguments));
    json_open_object(writer, NULL);
    json_put_text(writer, "tool", buffer_span(&call->tool));
    if (json_is(arguments, JSON_OBJECT) && !reader.lone_surrogate && !as_text)
        json_put_value(writer, "arguments", arguments);
    else
        json_put_text(writer, "arguments", buffer_span(&call->arguments));
    json_close_object(writer);
}

static void put_answer(struct json_writer *writer, const struct model_answer *answer, bool as_text)
{
    json_open_array(writer, "calls");
    for (size_t i = 0; i < answer->call_count; i++)
        put_call(writer, &answer->calls[i], as_text);
    json_close_array(writer);
    struct span text = span_head(buffer_span(&answer->text), TEXT_KEPT);
    if (text.size > 0)
        json_put_text(writer, "text", span_head(text, utf8_whole_size(text)));
    if (answer->stop != MODEL_FINISHED)
        json_put_string(writer, "stop", answer->stop == MODEL_CUT_OFF ? "cut-off" : "refused");
    if (answer->input_tokens > 0 || answer->output_tokens > 0) {
        json_put_integer(writer, "inputTokens", answer->input_tokens);
        json_put_integer(writer, "outputTokens", answer->output_tokens);
    }
}

static void write_line(struct document *line, const struct logbook_entry *entry, bool as_text)
{
    struct json_writer writer = document_begin(line);
    json_open_object(&writer, NULL);
    json_put_string(&writer, "id", entry->id);
    json_put_string(&writer, "model", entry->model);
    if (entry->answer)
        put_answer(&writer, entry->answer, as_text);
    else
        json_put_string(&writer, "error", entry->failure->message);
    json_open_object(&writer, "asked");
    json_put_string(&writer, "prompt", entry->item->fingerprint.hex);
    json_put_string(&writer, "tools", entry->item->tools->fingerprint.hex);
    json_put_string(&writer, "model", entry->settings->hex);
    json_close_object(&writer);
    json_close_object(&writer);
    json_end_line(&writer);
}

bool logbook_append(struct logbook *logbook, const struct logbook_entry *entry, struct error *err)
{
    AUTO(document_free) struct document line = { 0 };
    write_line(&line, entry, false);
    /* Arguments that are nested to the limit would put the line past it. */
    if (!document_parse(&line))
        write_line(&line, entry, true);
    bool written = (!logbook->lacks_line_end || io_write_all(logbook->fd, "\n", 1))
        && io_write_all(logbook->fd, line.text.data, line.text.size);
    logbook->lacks_line_end = false;
    return written || error_errno(err, "cannot write %s", logbook->path);
}
