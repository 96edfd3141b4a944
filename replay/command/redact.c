/* `redact` copies a trace without credentials and personal data. */
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "common/trace/ledger.h"
#include "replay/command/commands.h"
#include "replay/output.h"
#include "replay/redact/copy.h"
#include "replay/store/catalog.h"

#include <inttypes.h>
#include <stdio.h>

static bool read_rules(const struct invocation *invocation, struct censor *censor,
                       struct error *err)
{
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *given = &invocation->flags[i];
        struct span name = span_of(given->flag->name);
        if ((span_is(name, "pattern") && !censor_add_pattern(censor, given->value, err))
            || (span_is(name, "pointer") && !censor_add_pointer(censor, given->value, err)))
            return false;
    }
    if (!invocation_has(invocation, "no-defaults"))
        censor_add_shapes(censor);
    return true;
}

static void print_text(const struct redaction *redaction)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    buffer_append_string(&out, "Wrote ");
    text_append_safe(&out, span_of(redaction->output));
    buffer_format(
        &out, ": %" PRId64 " of %" PRId64 " records changed.\n  Source: %s\n  Digest: %s\n",
        redaction->changed_records, redaction->source_records,
        digest_format(&redaction->source_digest).named, digest_format(&redaction->digest).named);
    if (!redaction->closed)
        buffer_append_string(&out, "  The source is not closed, so neither is the copy.\n");
    if (redaction->censor->given_up > 0)
        buffer_format(&out, "  Texts that were too much work for a pattern, and went whole: %zu.\n",
                      redaction->censor->given_up);
    buffer_append_string(&out,
                         "  Rules find only what they describe. Read the copy before you "
                         "share it.\n");
    output_text(&out);
}

static void print_json(const struct redaction *redaction)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "trace", redaction->output);
    json_put_string(&writer, "digest", digest_format(&redaction->digest).named);
    json_put_string(&writer, "source", digest_format(&redaction->source_digest).named);
    json_put_boolean(&writer, "closed", redaction->closed);
    json_put_integer(&writer, "records", redaction->source_records);
    json_put_integer(&writer, "changedRecords", redaction->changed_records);
    json_put_integer(&writer, "searchesGivenUp", (int64_t)redaction->censor->given_up);
    json_close_object(&writer);
    output_json(&writer);
}

static bool redact(struct invocation *invocation, struct error *err)
{
    const char *output = invocation_value(invocation, "output");
    if (!output) {
        error_store(err, ERROR_USAGE, "the copy has no name");
        return error_advise(err, "Give -o FILE.");
    }
    AUTO(censor_free) struct censor censor = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    AUTO(secret_key_free) struct secret_key *key = NULL;
    const char *key_file = invocation_value(invocation, "sign");
    if (!read_rules(invocation, &censor, err)
        || (key_file && !(key = secret_key_load(key_file, err)))
        || !catalog_find(invocation->operands.items[0], invocation_value(invocation, "trace-dir"),
                         &paths, err))
        return false;

    struct redaction redaction = {
        .source = paths.items[0], .output = output, .censor = &censor, .key = key
    };
    if (!redaction_run(&redaction, err))
        return false;
    AUTO_FREE char *ledger =
        string_format("%.*s" LEDGER_NAME, (int)(path_name(output) - output), output);
    if (path_is_file(ledger))
        fputs("bellglass: the copy is in a folder with a ledger, where `verify` will report it as "
              "extra. Move it elsewhere.\n",
              stderr);
    (invocation_has(invocation, "json") ? print_json : print_text)(&redaction);
    return true;
}

static const struct flag flags[] = {
    { "output", "FILE", "Write the copy to FILE, which must not exist", 'o' },
    { "pattern", "PATTERN", "Also take out each match of this PCRE2 pattern", 0 },
    { "pointer", "POINTER", "Also take out this part of each record; a step * is any", 0 },
    { "no-defaults", NULL, "Leave the usual credentials and personal data in", 0 },
    { "sign", "KEYFILE", "Sign the copy with this secret key", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command redact_command = {
    .name = "redact",
    .usage = "[OPTIONS] TRACE -o FILE",
    .description = "Make a copy of a trace without common credentials and personal data. The copy\n"
                   "verifies, and names its source's digest.\n" HELP_TRACE_NAMES,
    .example = "bellglass redact latest -o shared.jsonl.zst --pointer /msg/params/arguments",
    .flags = flags,
    .min_operands = 1,
    .max_operands = 1,
    .run = redact,
};
