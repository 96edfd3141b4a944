/* `import` turns chat transcripts into traces, and says what became of them. */
#include "replay/import/import.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/utf8.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/output.h"
#include "replay/store/catalog.h"

#include <math.h>
#include <stdio.h>

#define LABELS_MAX ((size_t)64)
#define REFUSALS_SHOWN ((size_t)20)

static const struct {
    const char *name;
    const char *words;
} counts[CONVERSION_COUNTS] = {
    [COUNT_CALLS] = { "calls", "tool calls" },
    [COUNT_FAILED] = { "failedCalls", "  failed" },
    [COUNT_INFERRED] = { "inferredFailures", "    known by their text alone (--error-pattern)" },
    [COUNT_UNANSWERED] = { "unansweredCalls", "  have no result" },
    [COUNT_UNPARSABLE] = { "unparsableArguments", "  have arguments that are no JSON object" },
    [COUNT_ORPHANS] = { "resultsWithoutCall", "results answer no call; they are kept unread" },
    [COUNT_UNREAD] = { "unreadParts", "parts are no text, call or result; they are kept unread" },
};

static bool add_label(struct list *labels, const char *label, struct error *err)
{
    size_t key_size = strcspn(label, "=");
    bool fits = key_size > 0 && label[key_size] && labels->count < LABELS_MAX
        && utf8_is_valid(span_of(label));
    for (size_t i = 0; i < labels->count; i++)
        fits &= strncmp(labels->items[i], label, key_size + 1) != 0;
    if (!fits)
        return flags_refuse_value("label", label,
                                  "Give KEY=VALUE in UTF-8, each key once, 64 at most.", err);
    list_add(labels, label);
    return true;
}

static bool read_flags(struct import *import, const struct invocation *invocation,
                       struct error *err)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const char *pass_at = invocation_value(invocation, "pass-at") ?: "1";
    const struct json *number = json_parse(&reader, span_of(pass_at));
    if (!json_is(number, JSON_NUMBER) || fabs(json_to_double(number)) > 1e15)
        return flags_refuse_value("pass-at", pass_at, "Give a number, such as 0.8.", err);
    import->layout =
        (struct layout){ invocation_value(invocation, "messages"),
                         invocation_value(invocation, "case"),
                         invocation_value(invocation, "outcome"), json_to_double(number) };
    import->failure = invocation_value(invocation, "error-pattern") ?: IMPORT_FAILURE_PATTERN;
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (strcmp(invocation->flags[i].flag->name, "label") == 0
            && !add_label(&import->labels, invocation->flags[i].value, err))
            return false;
    return true;
}

static bool read_tools(struct import *import, struct config *config, struct invocation *invocation,
                       struct error *err)
{
    const char *path = invocation_value(invocation, "tools");
    if (path && config_load(config, path, &invocation->defects)) {
        const struct json *root = json_member(config->root, "result") ?: config->root;
        import->tools = json_is(root, JSON_ARRAY) ? root : layout_tools(root);
        if (!json_is(json_first(import->tools), JSON_OBJECT))
            config_defect(config, root, "Write a list of definitions, or an object with \"tools\".",
                          "the file has no tool definitions");
    }
    return defects_none(&invocation->defects, err);
}

static void print_json(const struct import *import)
{
    const struct import_tally *tally = &import->tally;
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "folder", import->folder);
    json_put_integer(&writer, "imported", (int64_t)tally->imported);
    json_put_integer(&writer, "alreadyPresent", (int64_t)tally->present);
    json_put_integer(&writer, "refused", (int64_t)import->refusals.total);
    for (size_t i = 0; i < CONVERSION_COUNTS; i++)
        json_put_integer(&writer, counts[i].name, (int64_t)tally->counts[i]);
    json_put_integer(&writer, "withDefinitions", (int64_t)tally->with_definitions);
    json_put_integer(&writer, "withCase", (int64_t)tally->with_case);
    json_put_integer(&writer, "passed", (int64_t)tally->attempts[IMPORT_PASSED]);
    json_put_integer(&writer, "failed", (int64_t)tally->attempts[IMPORT_FAILED]);
    json_put_list(&writer, "caseMembers", &tally->case_places);
    json_put_list(&writer, "outcomeMembers", &tally->outcome_places);
    json_open_array(&writer, "refusals");
    for (size_t i = 0; i < import->refusals.count; i++) {
        const struct defect *refusal = &import->refusals.items[i];
        json_open_object(&writer, NULL);
        json_put_string(&writer, "file", refusal->file);
        if (refusal->line > 0)
            json_put_integer(&writer, "line", (int64_t)refusal->line);
        json_put_string(&writer, "message", refusal->message);
        json_put_string(&writer, "recovery", refusal->recovery);
        json_close_object(&writer);
    }
    json_close_array(&writer);
    json_close_object(&writer);
    output_json(&writer);
}

/* `places` may be NULL. */
static void append_row(struct buffer *out, size_t count, const char *words,
                       const struct list *places)
{
    if (count == 0)
        return;
    buffer_format(out, "%8zu  %s", count, words);
    for (size_t i = 0; places && i < places->count; i++) {
        buffer_append_string(out, i ? " or " : ", by ");
        text_append_safe(out, span_of(places->items[i]));
    }
    buffer_append_byte(out, '\n');
}

static void print_text(const struct import *import)
{
    const struct import_tally *tally = &import->tally;
    AUTO(buffer_free) struct buffer out = { 0 };
    buffer_format(&out, "Imported %zu transcript%s into ", tally->imported,
                  text_plural(tally->imported));
    text_append_safe(&out, span_of(import->folder));
    buffer_append_byte(&out, '\n');
    append_row(&out, tally->present, "were there already", NULL);
    append_row(&out, import->refusals.total, "could not be imported", NULL);
    append_row(&out, tally->with_case, "have a case", &tally->case_places);
    append_row(&out, tally->imported - tally->with_case, "have no case (--case)", NULL);
    append_row(&out, tally->attempts[IMPORT_PASSED], "passed", &tally->outcome_places);
    append_row(&out, tally->attempts[IMPORT_FAILED], "failed", &tally->outcome_places);
    append_row(&out, tally->attempts[IMPORT_UNKNOWN],
               "have no outcome that reads as a pass or a failure (--outcome)", NULL);
    append_row(&out, tally->imported - tally->with_definitions,
               "have no tool definitions to check arguments against (--tools)", NULL);
    for (size_t i = 0; i < CONVERSION_COUNTS; i++)
        append_row(&out, tally->counts[i], counts[i].words, NULL);
    if (tally->imported > 0 && tally->counts[COUNT_CALLS] == 0)
        buffer_append_string(&out, "None has a tool call in OpenAI's or Anthropic's format.\n");
    output_text(&out);
}

static void print_refusals(const struct defects *refusals)
{
    for (size_t i = 0; i < size_min(refusals->count, REFUSALS_SHOWN); i++) {
        const struct defect *refusal = &refusals->items[i];
        AUTO_FREE char *place = refusal->line > 0
            ? string_format("%s:%zu: ", refusal->file, refusal->line)
            : string_copy("");
        output_warn("%s%s. %s", place, refusal->message, refusal->recovery);
    }
    if (refusals->total > REFUSALS_SHOWN)
        output_warn("and %zu more.", refusals->total - REFUSALS_SHOWN);
}

static bool run(struct invocation *invocation, struct error *err)
{
    const char *output = invocation_value(invocation, "output");
    if (!output || !*output) {
        error_store(err, ERROR_USAGE, "the traces have no folder");
        return error_advise(err, "Give -o DIR.");
    }
    AUTO_FREE char *folder = catalog_folder(output);
    AUTO(config_free) struct config tools = { 0 };
    AUTO(import_free) struct import import = { .folder = folder, .holdings.lock = -1 };
    if (!read_flags(&import, invocation, err) || !read_tools(&import, &tools, invocation, err)
        || !import_start(&import, err))
        return false;
    for (size_t i = 0; i < invocation->operands.count; i++)
        if (!import_file(&import, invocation->operands.items[i], err))
            return false;

    bool as_json = invocation_has(invocation, "json");
    if (!as_json)
        print_refusals(&import.refusals);
    (as_json ? print_json : print_text)(&import);
    invocation->status = import.refusals.total > 0 ? EXIT_DEFECTS : EXIT_DONE;
    return true;
}

static const struct flag flags[] = {
    { "output", "DIR", "Write a trace for each transcript into DIR", 'o' },
    { "messages", "MEMBER", "Where the messages are (messages, traj, history...)", 0 },
    { "case", "MEMBER", "Where the case key is (case, task_id, instance_id...)", 0 },
    { "outcome", "MEMBER", "Where the outcome is (reward, success, passed...)", 0 },
    { "pass-at", "NUMBER", "The least outcome that is a pass (1)", 0 },
    { "tools", "FILE", "Tool definitions, for transcripts that have none", 0 },
    { "error-pattern", "PATTERN", "An unmarked result failed if this matches (Error:...)", 0 },
    { "label", "KEY=VALUE", "Note a label in each trace", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command import_command = {
    .name = "import",
    .usage = "[OPTIONS] FILE... -o DIR",
    .description =
        "Turn OpenAI and Anthropic chat transcripts into traces, to show, search and score.\n"
        "A FILE is JSON or JSON Lines, plain or zstd; - is the standard input. A MEMBER is a\n"
        "name, a.b or a JSON Pointer. What DIR has already is skipped. Exits 10 if a transcript\n"
        "cannot be read; the others are still imported.",
    .example = "bellglass import results.jsonl -o traces --case task_id --outcome reward",
    .flags = flags,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
