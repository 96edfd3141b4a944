#include "common/memory.h"
#include "common/text.h"
#include "common/trace/reader.h"
#include "replay/command/commands.h"
#include "replay/output.h"
#include "replay/store/catalog.h"

#include <inttypes.h>

static const struct {
    const char *name;
    enum tone tone;
    enum exit_status status;
    const char *meaning;
} states[] = {
    [TRACE_WHOLE] = { "intact", TONE_GOOD, EXIT_DONE, NULL },
    [TRACE_UNCLOSED] = { "unclosed", TONE_DOUBT, EXIT_CUT_SHORT,
                         "It has no end: it is still being written, or bellglass was killed, or "
                         "the file was cut." },
    [TRACE_CUT] = { "cut", TONE_DOUBT, EXIT_CUT_SHORT,
                    "It stops inside the next frame: the file was cut, or is being written." },
    [TRACE_INVALID] = { "invalid", TONE_BAD, EXIT_INVALID, NULL },
};

struct finding {
    struct trace_reader reader;
    struct error problem;
    const struct public_key *key; /* NULL where no signature is wanted. */
    const char *signature;        /* What became of it, as --json says. */
    struct buffer comment;
};

static int64_t chained_records(const struct trace_reader *reader)
{
    return reader->records - reader->journal_records;
}

static void append_signature(struct buffer *out, const struct finding *finding)
{
    if (finding->key) {
        buffer_format(out, "  Signed with the key %s: ", key_name(finding->key->id).text);
        text_append_safe_lines(out, buffer_span(&finding->comment));
        buffer_append_byte(out, '\n');
    } else if (strcmp(finding->signature, "none") == 0) {
        buffer_append_string(out,
                             "  Not signed: only this digest, kept elsewhere, rules out a "
                             "forgery.\n");
    } else {
        buffer_append_string(out, "  Its signature was not checked: give --key PUBLIC.\n");
    }
}

static void print_text(const struct finding *finding)
{
    const struct trace_reader *reader = &finding->reader;
    const struct error *problem = &finding->problem;
    AUTO(buffer_free) struct buffer out = { 0 };
    output_append_toned(&out, states[reader->state].tone, states[reader->state].name);
    buffer_append_string(&out, ": ");
    text_append_safe(&out, span_of(reader->path));
    buffer_append_string(&out, "\n  ");
    if (reader->state == TRACE_INVALID) {
        text_append_safe(&out, span_of(problem->message));
        buffer_append_byte(&out, '\n');
        output_append_indented(&out, "  ", span_of(problem->recovery));
        output_text(&out);
        return;
    }

    buffer_format(&out, "%" PRId64 " record%s verified, in %" PRIu64 " bytes.\n",
                  chained_records(reader), text_plural((size_t)chained_records(reader)),
                  reader->frames.offset);
    if (states[reader->state].meaning)
        buffer_format(&out, "  %s\n", states[reader->state].meaning);
    if (reader->journal_records > 0)
        buffer_format(&out, "  Its journal holds %" PRId64 " more, not covered by the chain.\n",
                      reader->journal_records);
    if (reader->frames.frames > 0)
        buffer_format(&out, "  Digest: %s\n", digest_format(&reader->frames.chain).named);
    append_signature(&out, finding);
    output_text(&out);
}

static void print_json(const struct finding *finding)
{
    const struct trace_reader *reader = &finding->reader;
    const struct error *problem = &finding->problem;
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    bool invalid = reader->state == TRACE_INVALID;
    struct digest_text digest = digest_format(&reader->frames.chain);
    json_open_object(&writer, NULL);
    json_put_string(&writer, "trace", reader->path);
    json_put_string(&writer, "state", states[reader->state].name);
    json_put_integer(&writer, "records", chained_records(reader));
    json_put_integer(&writer, "journalRecords", reader->journal_records);
    json_put_integer(&writer, "verifiedBytes", (int64_t)reader->frames.offset);
    json_put_string(&writer, "digest", invalid || reader->frames.frames == 0 ? NULL : digest.named);
    json_put_string(&writer, "problem", invalid ? problem->message : states[reader->state].meaning);
    json_put_string(&writer, "signature", finding->signature);
    if (finding->key && !invalid) {
        json_put_string(&writer, "key", key_name(finding->key->id).text);
        json_put_text(&writer, "trustedComment", buffer_span(&finding->comment));
    }
    json_close_object(&writer);
    output_json(&writer);
}

static void judge_signature(struct finding *finding, struct running_hash *hash)
{
    struct trace_reader *reader = &finding->reader;
    if (!finding->key) {
        AUTO_FREE char *path = string_format("%s" SIGNATURE_SUFFIX, reader->path);
        finding->signature = access(path, F_OK) == 0 ? "not-checked" : "none";
        return;
    }
    if (reader->state != TRACE_INVALID
        && !signature_check(reader->path, finding->key, hash, &finding->comment, &finding->problem))
        reader->state = TRACE_INVALID;
    finding->signature = reader->state == TRACE_INVALID ? "invalid" : "valid";
}

static enum exit_status verify_one(const char *path, const struct public_key *key, bool as_json)
{
    struct finding finding = { .key = key };
    struct running_hash hash;
    running_hash_start(&hash);
    trace_reader_open(&finding.reader, path, &finding.problem);
    finding.reader.frames.file_hash = key ? &hash : NULL;
    for (struct trace_record record; trace_read(&finding.reader, &record, &finding.problem);)
        continue;
    judge_signature(&finding, &hash);
    (as_json ? print_json : print_text)(&finding);

    trace_reader_close(&finding.reader);
    buffer_free(&finding.comment);
    return states[finding.reader.state].status;
}

static bool verify(struct invocation *invocation, struct error *err)
{
    struct public_key key;
    const char *key_source = invocation_value(invocation, "key");
    if (key_source && !public_key_load(&key, key_source, err))
        return false;
    AUTO(list_free) struct list paths = { 0 };
    if (!catalog_gather(&invocation->operands, invocation_value(invocation, "trace-dir"), &paths,
                        err))
        return false;
    if (paths.count == 0) {
        error_store(err, ERROR_INVALID, "there is nothing to verify in %s",
                    invocation->operands.items[0]);
        return error_advise(err, "Name a trace, or a folder with *" TRACE_SUFFIX " files.");
    }

    for (size_t i = 0; i < paths.count; i++) {
        enum exit_status status = verify_one(paths.items[i], key_source ? &key : NULL,
                                             invocation_has(invocation, "json"));
        if (status != EXIT_DONE && invocation->status != EXIT_INVALID)
            invocation->status = (int)status;
    }
    return true;
}

static const struct flag flags[] = {
    { "key", "PUBLIC", "Require a signature by this key: a .pub file, or its last line", 0 },
    { "json", NULL, "Print a line of JSON for each trace", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command verify_command = {
    .name = "verify",
    .usage = "[OPTIONS] TRACE|DIR...",
    .description = "Check that traces are whole and unaltered, and print their digests.\n"
                   "Exits 0 if all are, 3 if any is altered or lacks a wanted signature, and\n"
                   "else 4 if any is cut short or unclosed.\n" HELP_TRACE_NAMES,
    .example = "bellglass verify latest",
    .flags = flags,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = verify,
};
