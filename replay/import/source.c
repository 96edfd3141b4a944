#include "replay/import/source.h"

#include "common/io.h"
#include "common/json/document.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "replay/import/layout.h"

#include <zstd.h>

/* How far into a file to look for a line that shows it to be JSON Lines. */
#define LINES_TRIED 3

struct splitter {
    struct span text;
    const char *messages;
    struct source_listener listener;
    struct json_reader reader;
    const char *counted; /* Lines are counted up to here. */
    size_t line;
};

static bool refuse(const char *path, const char *cause, const char *remedy, struct error *err)
{
    error_store(err, ERROR_DEFECTS, "%s %s", path, cause);
    return error_advise(err, "%s", remedy);
}

static void free_context(ZSTD_DCtx **context)
{
    ZSTD_freeDCtx(*context);
}

static bool unpack(const char *path, struct buffer *bytes, struct error *err)
{
    AUTO(buffer_free) struct buffer packed = *bytes;
    AUTO(free_context) ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        memory_fail();
    *bytes = (struct buffer){ 0 };
    ZSTD_inBuffer in = { packed.data, packed.size, 0 };
    for (size_t wanted = 1; wanted > 0 || in.pos < in.size;) {
        ZSTD_outBuffer out = { buffer_reserve(bytes, MIB), MIB, 0 };
        wanted = ZSTD_decompressStream(context, &out, &in);
        bytes->size += out.pos;
        if (ZSTD_isError(wanted) || (wanted > 0 && in.pos == in.size && out.pos < out.size))
            return refuse(path, "is zstd that is damaged, cut short or packed with --long",
                          "Unpack it with `zstd -d`, or copy it again.", err);
        if (bytes->size > SOURCE_BYTES_MAX)
            return refuse(path, "unpacks to more than 1 GiB", "Split it into smaller files.", err);
    }
    return true;
}

/* A stream may also start with a skippable frame, as pzstd writes it. */
static bool is_zstd(struct span bytes)
{
    return span_starts_with(bytes, "\x28\xB5\x2F\xFD")
        || span_starts_with(bytes, "\x50\x2A\x4D\x18");
}

bool source_load(const char *path, struct buffer *text, struct error *err)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    bool is_read = strcmp(path, "-") == 0 ? io_read_rest(STDIN_FILENO, SOURCE_BYTES_MAX, &bytes)
            || error_errno(err, "cannot read the standard input")
                                          : io_read_file(path, SOURCE_BYTES_MAX, &bytes, err);
    if (!is_read) {
        error_store_recovery(err, "Name a file of transcripts, of at most 1 GiB.");
        return error_recast(err, ERROR_DEFECTS);
    }
    if (span_starts_with(buffer_span(&bytes), "\x1F\x8B"))
        return refuse(path, "is packed with gzip",
                      "Pipe it in: gzip -dc FILE | bellglass import - -o DIR", err);
    if (is_zstd(buffer_span(&bytes)) && !unpack(path, &bytes, err))
        return false;
    relax_text(buffer_span(&bytes), text);
    relax_syntax(text);
    return span_trim(buffer_span(text)).size > 0
        || refuse(path, "is empty", "Name a file of transcripts.", err);
}

static size_t line_at(struct splitter *splitter, const char *at)
{
    for (; splitter->counted < at; splitter->counted++)
        splitter->line += *splitter->counted == '\n';
    return splitter->line;
}

static bool give(struct splitter *splitter, const char *at, const struct json *value)
{
    struct source_entry entry = { line_at(splitter, at), value, NULL, NULL };
    return splitter->listener.take(splitter->listener.context, &entry);
}

/* `text` is what the reader has just refused. */
static bool give_flaw(struct splitter *splitter, struct span text)
{
    const struct json_reader *reader = &splitter->reader;
    struct source_entry entry = {
        .line = line_at(splitter, span_skip(text, reader->flaw_offset).data),
        .flaw = json_flaw_cause(reader->flaw),
        .remedy = reader->flaw == JSON_TOO_MANY_VALUES
            ? "Write it as JSON Lines, with one transcript on each line."
            : json_flaw_remedy(reader->flaw),
    };
    return splitter->listener.take(splitter->listener.context, &entry);
}

static bool give_each(struct splitter *splitter, const struct json *value)
{
    const struct json *entries = layout_entries(value, splitter->messages);
    if (!entries)
        return give(splitter, value->data, value);
    JSON_EACH (entry, entries)
        if (!give(splitter, entry->data, entry))
            return false;
    return true;
}

static bool next_line(struct span *rest, struct span *line)
{
    while (span_split(rest, '\n', line))
        if (span_trim(*line).size > 0)
            return true;
    return false;
}

/* In a document that is laid out on many lines, no unindented line is a value of its own. */
static bool has_lines(struct span text)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct span line;
    for (int i = 0; i < LINES_TRIED && next_line(&text, &line); i++) {
        if (i == 0 && span_is(span_trim(line), "["))
            return false;
        if ((i == 0 || line.data[0] == '{' || line.data[0] == '[') && json_parse(&reader, line))
            return true;
    }
    return false;
}

/* A log has one message on each line, and perhaps other lines between them. */
static bool is_log(struct splitter *splitter)
{
    struct span rest = splitter->text;
    for (struct span line; next_line(&rest, &line);) {
        const struct json *value = json_parse(&splitter->reader, line);
        if (layout_messages(value, splitter->messages))
            return false;
        if (layout_message(value))
            return true;
    }
    return false;
}

/* A line that cannot be read may have held a call, so then none of the log is taken. */
static bool give_log(struct splitter *splitter)
{
    AUTO(document_free) struct document log = { .reader.wrapped = true };
    struct json_writer writer = document_begin(&log);
    struct span rest = splitter->text;
    json_open_array(&writer, NULL);
    for (struct span line; next_line(&rest, &line);) {
        if (!json_parse(&splitter->reader, line))
            return give_flaw(splitter, line);
        json_put_source(&writer, NULL, line);
    }
    json_close_array(&writer);
    if (document_parse(&log))
        return give(splitter, splitter->text.data, log.root);
    struct source_entry entry = { 1, NULL, json_flaw_cause(log.reader.flaw), "Split the log." };
    return splitter->listener.take(splitter->listener.context, &entry);
}

static bool give_lines(struct splitter *splitter)
{
    struct span rest = splitter->text;
    for (struct span line; next_line(&rest, &line);) {
        const struct json *value = json_parse(&splitter->reader, line);
        if (!(value ? give_each(splitter, value) : give_flaw(splitter, line)))
            return false;
    }
    return true;
}

bool source_split(struct span text, const char *messages, struct source_listener listener)
{
    struct splitter splitter = { text, messages, listener, .counted = text.data, .line = 1 };
    const struct json *whole = json_parse(&splitter.reader, text);
    bool finished;
    if (whole)
        finished = give_each(&splitter, whole);
    else if (!has_lines(text))
        finished = give_flaw(&splitter, text);
    else
        finished = is_log(&splitter) ? give_log(&splitter) : give_lines(&splitter);
    json_reader_free(&splitter.reader);
    return finished;
}
