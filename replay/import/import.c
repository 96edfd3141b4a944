#include "replay/import/import.h"

#include "common/json/canonical.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/writer.h"
#include "common/utf8.h"
#include "replay/calls/request.h"
#include "replay/import/source.h"
#include "replay/score/sheet.h"

#include <signal.h>

/* Scores know a case by so many bytes, so a longer key ends in its digest. */
#define CASE_BYTES ((size_t)256)
#define CASE_START_BYTES ((size_t)128)

struct intake {
    struct import *import;
    const char *path;
    struct error *err;
    size_t entries;
};

struct arrival {
    const struct source_entry *entry;
    struct holding_key key;
    struct found case_key;
    struct found outcome;
    enum import_outcome attempt;
    struct conversion conversion;
};

/* Returns true, since the other entries are still wanted. */
static bool refuse(struct intake *intake, size_t line, const char *cause, const char *remedy)
{
    struct defects *refusals = &intake->import->refusals;
    refusals->total++;
    if (refusals->count < DEFECTS_KEPT)
        *ARRAY_PUSH(refusals->items, refusals->count) = (struct defect){
            string_copy(intake->path), line, 0, string_copy(cause), string_copy(remedy),
        };
    return true;
}

static struct span label_key(const char *label)
{
    return (struct span){ label, strcspn(label, "=") };
}

static void put_case(struct json_writer *writer, const struct json *value)
{
    AUTO(buffer_free) struct buffer key = { 0 };
    if (json_is(value, JSON_STRING))
        json_decode(value, &key);
    else if (json_is(value, JSON_NUMBER))
        buffer_append(&key, json_source(value));
    else
        json_canonical(value, &key);
    struct span text = buffer_span(&key);
    if (text.size > CASE_BYTES || span_has(text, '\0')) {
        struct digest digest = digest_of(text);
        key.size = strnlen(text.data, utf8_whole_size(span_head(text, CASE_START_BYTES)));
        buffer_format(&key, " %s", digest_format(&digest).hex);
    }
    json_put_text(writer, CASE_LABEL, buffer_span(&key));
}

/* Returns whether the trace has a case. */
static bool put_labels(struct json_writer *writer, const struct list *labels,
                       const struct json *case_key)
{
    bool has_case = false;
    json_open_object(writer, "labels");
    for (size_t i = 0; i < labels->count; i++) {
        struct span key = label_key(labels->items[i]);
        has_case |= span_is(key, CASE_LABEL);
        json_put_key(writer, key);
        json_put_string(writer, NULL, labels->items[i] + key.size + 1);
    }
    if (!has_case && json_type_of(case_key) > JSON_NULL) {
        put_case(writer, case_key);
        has_case = true;
    }
    json_close_object(writer);
    return has_case;
}

static void put_header(struct json_writer *writer, struct intake *intake,
                       const struct arrival *arrival)
{
    json_put_string(writer, "mode", "import");
    json_open_object(writer, "imported");
    json_put_string(writer, "file", path_name(intake->path));
    json_put_integer(writer, "line", (int64_t)arrival->entry->line);
    json_put_integer(writer, "entry", (int64_t)intake->entries);
    json_put_string(writer, "digest", digest_format(&arrival->key.transcript).named);
    json_put_string(writer, "settings", digest_format(&arrival->key.settings).named);
    if (arrival->attempt != IMPORT_UNKNOWN)
        json_put_boolean(writer, "passed", arrival->attempt == IMPORT_PASSED);
    json_close_object(writer);
    json_open_array(writer, "evidence");
    json_put_string(writer, NULL, "calls");
    if (arrival->conversion.has_definitions)
        json_put_string(writer, NULL, "definitions");
    json_close_array(writer);
    intake->import->tally.with_case +=
        put_labels(writer, &intake->import->labels, arrival->case_key.value);
}

static bool write_trace(struct intake *intake, const struct arrival *arrival)
{
    const struct conversion *conversion = &arrival->conversion;
    struct trace_options options = { .folder = intake->import->folder,
                                     .record_bytes_max = CONVERSION_RECORD_BYTES + KIB,
                                     .file_bytes_max = UINT64_MAX,
                                     .untimed = true };
    struct trace_writer *trace = trace_create(&options, intake->err);
    if (!trace)
        return false;
    put_header(trace_begin_header(trace), intake, arrival);
    trace_commit(trace);
    if (!trace_start(trace, intake->err)) {
        trace_abandon(trace);
        return false;
    }
    for (size_t i = 0; i < conversion->record_count; i++) {
        json_put_source(trace_begin(trace, conversion->records[i].type), NULL,
                        conversion_members(conversion, i));
        trace_commit(trace);
    }
    json_put_string(trace_begin_end(trace), "reason", "imported");
    return trace_close(trace, intake->err);
}

/* An interrupt waits for the end of the trace, so that it leaves whole ones only. */
static bool write_whole(struct intake *intake, const struct arrival *arrival)
{
    sigset_t stops, before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    bool written = write_trace(intake, arrival);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written || error_advise(intake->err, "Free some space, or name another folder with -o.");
}

static void count(struct import_tally *tally, const struct arrival *arrival)
{
    tally->imported++;
    tally->with_definitions += arrival->conversion.has_definitions;
    tally->attempts[arrival->attempt]++;
    for (size_t i = 0; i < CONVERSION_COUNTS; i++)
        tally->counts[i] += arrival->conversion.counts[i];
    if (arrival->case_key.value)
        list_unite(&tally->case_places, arrival->case_key.place);
    if (arrival->outcome.value)
        list_unite(&tally->outcome_places, arrival->outcome.place);
}

/* White space and the order of keys make no other transcript; labels do. */
static struct digest identify(struct import *import, const struct json *entry)
{
    struct digest digest = request_digest_value(entry);
    for (size_t i = 0; i < import->labels.count; i++)
        digest = digest_chain(&digest, span_of(import->labels.items[i]));
    return holdings_tell_apart(&import->holdings, digest);
}

static bool store(struct intake *intake, struct arrival *arrival, const struct json *messages)
{
    struct import *import = intake->import;
    size_t line = arrival->entry->line;
    arrival->key =
        (struct holding_key){ identify(import, arrival->entry->value), import->settings };
    enum holding_state state = holdings_find(&import->holdings, &arrival->key);
    import->tally.present += state == HOLDING_SAME;
    if (state == HOLDING_SAME)
        return true;
    if (state == HOLDING_DIFFERENT)
        return refuse(intake, line, "the folder has this transcript, imported with other options",
                      "Import into a new folder.");
    if (!conversion_run(&arrival->conversion, arrival->entry->value, messages))
        return refuse(intake, line, arrival->conversion.problem,
                      "Take that part out of the transcript.");
    if (!write_whole(intake, arrival))
        return false;
    holdings_add(&import->holdings, &arrival->key);
    count(&import->tally, arrival);
    return true;
}

static bool take_entry(void *context, const struct source_entry *entry)
{
    struct intake *intake = context;
    struct import *import = intake->import;
    const struct layout *layout = &import->layout;
    intake->entries++;
    if (!entry->value)
        return refuse(intake, entry->line, entry->flaw, entry->remedy);
    const struct json *messages = layout_messages(entry->value, layout->messages);
    if (!messages)
        return refuse(intake, entry->line, "no list of messages with roles was found",
                      "Name the member that holds it with --messages.");

    struct arrival arrival = {
        .entry = entry,
        .case_key = layout_case(entry->value, layout->case_key),
        .outcome = layout_outcome(entry->value, layout->outcome),
        .conversion = { .tools = import->tools, .failure = import->pattern },
    };
    if (layout->case_key && !arrival.case_key.value)
        return refuse(intake, entry->line, "the member that --case names is missing",
                      "Check the name, or write null where a transcript has no case.");
    if (layout->outcome && !arrival.outcome.value)
        return refuse(intake, entry->line, "the member that --outcome names is missing",
                      "Check the name, or write null where a transcript has no outcome.");
    arrival.attempt = layout_judge(arrival.outcome.value, layout->pass_at);
    bool stored = store(intake, &arrival, messages);
    conversion_free(&arrival.conversion);
    return stored;
}

static struct digest digest_settings(const struct import *import)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = { .out = &text };
    json_put_string(&writer, NULL, import->layout.messages);
    json_put_string(&writer, NULL, import->layout.case_key);
    json_put_string(&writer, NULL, import->layout.outcome);
    json_put_decimal(&writer, NULL, import->layout.pass_at, 6);
    json_put_string(&writer, NULL, import->failure);
    json_put_value(&writer, NULL, import->tools);
    return digest_of(buffer_span(&text));
}

bool import_start(struct import *import, struct error *err)
{
    import->settings = digest_settings(import);
    list_sort(&import->labels);
    if (*import->failure
        && !(import->pattern = pattern_compile_finder(span_of(import->failure), err))) {
        error_store_recovery(err, "Give --error-pattern a PCRE2 pattern, or '' for none.");
        return error_recast(err, ERROR_USAGE);
    }
    return holdings_open(&import->holdings, import->folder, err);
}

bool import_file(struct import *import, const char *path, struct error *err)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct intake intake = { import, path, err, 0 };
    struct error problem = { 0 };
    if (!source_load(path, &text, &problem))
        return refuse(&intake, 0, problem.message, problem.recovery);
    holdings_next_file(&import->holdings);
    return source_split(buffer_span(&text), import->layout.messages,
                        (struct source_listener){ &intake, take_entry });
}

void import_free(struct import *import)
{
    list_free(&import->labels);
    list_free(&import->tally.case_places);
    list_free(&import->tally.outcome_places);
    defects_free(&import->refusals);
    pattern_free(&import->pattern);
    holdings_free(&import->holdings);
}
