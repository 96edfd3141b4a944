/*
 * A stranger's trace. The first line says what follows:
 *
 *     raw      the file's own bytes
 *     journal  a journal's bytes, beside an empty file
 *     a view   records, which get sound frames and hashes and are given to that command
 *
 * After any other word they are records too, and are scored.
 */
#include "replay/command/commands.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/scored.h"
#include "tests/fuzz/support/traces.h"

#define TRACE "fuzzed.jsonl.zst"
#define JOURNAL TRACE TRACE_JOURNAL_SUFFIX
#define COPY "copy.jsonl.zst"
#define REPORT(format)                                                                             \
    &report_command,                                                                               \
    {                                                                                              \
        TRACE, "--evaluation", FUZZ_PROJECT, "--format", format                                    \
    }

static bool is_json_lines(struct span text)
{
    AUTO(json_reader_free) struct json_reader reader = { .wrapped = true };
    for (struct span line; span_split(&text, '\n', &line);)
        if (line.size > 0 && !(json_parse(&reader, line) && fuzz_is_harmless(line)))
            return false;
    return true;
}

static bool is_json(struct span text)
{
    AUTO(json_reader_free) struct json_reader reader = { .wrapped = true };
    return text.size == 0 || json_parse(&reader, text);
}

/* The seeds and the mutator plant this tag. */
static bool has_no_planted_tag(struct span text)
{
    return !span_contains(text, span_of("<a>&'"));
}

static bool copy_verifies(struct span text)
{
    bool verifies = access(COPY, F_OK) != 0 || traces_read(COPY, NULL) != TRACE_INVALID;
    fuzz_remove(COPY);
    return verifies && is_json_lines(text);
}

static const struct view {
    const char *name;
    bool (*is_sound)(struct span output);
    const struct command *command;
    const char *words[6];
} views[] = {
    { "show", fuzz_is_harmless, &show_command, { TRACE } },
    { "all", fuzz_is_harmless, &show_command, { TRACE, "--all" } },
    { "json", is_json_lines, &show_command, { TRACE, "--json" } },
    { "calls", fuzz_is_harmless, &calls_command, { TRACE } },
    { "learn", fuzz_is_harmless, &policy_command, { "learn", TRACE } },
    { "redact", copy_verifies, &redact_command, { TRACE, "--json", "-o", COPY } },
    { "html", has_no_planted_tag, REPORT("html") },
    { "junit", has_no_planted_tag, REPORT("junit") },
    { "markdown", fuzz_is_harmless, REPORT("markdown") },
    { "sarif", is_json, REPORT("sarif") },
    { "otlp", is_json_lines, REPORT("otlp") },
};

static struct evaluation evaluation;

void fuzz_prepare(void)
{
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err;
    REQUIRE(evaluation_load(&evaluation, FUZZ_PROJECT, &defects, &err), err.message);
}

static void check_view(const struct view *view, enum trace_state state)
{
    AUTO(buffer_free) struct buffer output = { 0 };
    int status = fuzz_command(view->command, view->words, &output);
    REQUIRE(status != EXIT_DONE || state != TRACE_INVALID, "an invalid trace is never a success");
    REQUIRE(view->is_sound(buffer_span(&output)), "the trace's text stays text");
}

static void check_score(enum trace_state state)
{
    AUTO(card_free) struct card card = { 0 };
    scored_make(&card, TRACE, &evaluation);
    REQUIRE(card.problem || state != TRACE_INVALID, "an invalid trace is not scored");
    const struct json *sheet = json_first(json_member(card.document.root, "sheets"));
    REQUIRE(json_is_true(json_member(sheet, "closed")) == (state == TRACE_WHOLE),
            "only a whole trace counts as closed");
}

static void check_tampering(size_t choice)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    fuzz_read(TRACE, &bytes);
    size_t place = (choice >> 4) % bytes.size;
    if (choice & 8)
        bytes.size = place;
    else
        bytes.data[place] = (char)(bytes.data[place] ^ 1 << (choice & 7));
    fuzz_write(TRACE, buffer_span(&bytes));
    REQUIRE(traces_read(TRACE, NULL) != TRACE_WHOLE, "a cut or a changed bit is noticed");
}

void fuzz_one(struct span input)
{
    struct span word = span_of("");
    span_split(&input, '\n', &word);
    fuzz_remove(JOURNAL);
    if (span_is(word, "raw")) {
        fuzz_write(TRACE, input);
    } else if (span_is(word, "journal")) {
        fuzz_write(TRACE, span_of(""));
        fuzz_write(JOURNAL, input);
    } else {
        traces_forge(TRACE, input);
    }

    enum trace_state state = traces_read(TRACE, NULL);
    const struct view *view = views;
    while (view < views + COUNT(views) && !span_is(word, view->name))
        view++;
    if (view < views + COUNT(views))
        check_view(view, state);
    else
        check_score(state);
    if (state == TRACE_WHOLE)
        check_tampering(fuzz_hash(input));
}
