#include "replay/report/exhibit.h"

#include "common/memory.h"
#include "replay/archive/checkup.h"
#include "replay/store/origin.h"

const char *integrity_name(enum integrity integrity)
{
    static const char *const names[] = { "intact", "unclosed", "absent", "invalid" };
    return names[integrity];
}

void exhibit_impeach(struct exhibit *exhibit, enum integrity integrity, const char *problem)
{
    exhibit->integrity = integrity;
    string_replace(&exhibit->problem, string_copy(problem));
}

static void read_header(struct exhibit *exhibit)
{
    AUTO(trace_reader_close) struct trace_reader reader;
    struct trace_record header;
    struct error unreadable;
    if (!trace_reader_open(&reader, exhibit->path, &unreadable)
        || !trace_read(&reader, &header, &unreadable))
        return;
    buffer_append(&exhibit->header.text, json_source(header.fields));
    exhibit->header.reader.wrapped = true;
    document_parse(&exhibit->header);
    exhibit->server = origin_server_name(header.fields);
}

void exhibit_examine(struct exhibit *exhibit, const struct public_key *key)
{
    static const char *const signings[] = {
        [SIGNING_NONE] = "none",
        [SIGNING_NOT_CHECKED] = "not-checked",
        [SIGNING_INVALID] = "invalid",
        [SIGNING_VALID] = "valid",
    };
    AUTO(checkup_free) struct checkup checkup;
    struct inventory no_ledger = { .state = INVENTORY_ABSENT };
    checkup_make(&checkup, &(struct slot){ exhibit->path, .inventory = &no_ledger }, key);
    exhibit->signature = signings[checkup.signing];
    exhibit->chain = checkup.digest;
    exhibit->records = checkup.records + checkup.journal_records;
    if (standing_status(checkup.standing) == EXIT_INVALID)
        exhibit_impeach(exhibit, INTEGRITY_INVALID, checkup.problem);
    else if (checkup.standing != STANDING_INTACT)
        exhibit_impeach(exhibit, INTEGRITY_UNCLOSED, checkup.problem);
    read_header(exhibit);
}

bool exhibit_walk(const struct exhibit *exhibit, struct call_listener listener,
                  void (*record)(void *context, const struct trace_record *record),
                  struct error *err)
{
    if (!exhibit_is_readable(exhibit))
        return true;
    AUTO(trace_reader_close) struct trace_reader reader;
    struct call_stream stream;
    call_stream_start(&stream, listener);
    trace_reader_open(&reader, exhibit->path, err);
    for (struct trace_record next;
         reader.records < exhibit->records && trace_read(&reader, &next, err);) {
        if (record)
            record(listener.context, &next);
        call_stream_feed(&stream, &next);
    }
    call_stream_finish(&stream);
    if (reader.records == exhibit->records
        && (exhibit->integrity != INTEGRITY_INTACT
            || digest_equals(&reader.frames.chain, &exhibit->chain)))
        return true;
    error_store(err, ERROR_INVALID, "%s changed while it was being read", exhibit->path);
    return error_advise(err, "Check it with `bellglass verify`.");
}
