#include "replay/score/card.h"

#include "common/disk.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/score/assess.h"
#include "replay/score/census.h"
#include "replay/score/sheet.h"

/* Of the bytes, not of the last link: what is not read again must still be known to be unchanged.
 */
static bool digest_trace(const char *path, struct digest *digest, struct error *err)
{
    AUTO_FREE char *journal = string_format("%s" TRACE_JOURNAL_SUFFIX, path);
    struct digest waiting;
    AUTO(disk_check_error) struct error ignored = { 0 };
    if (!path_is_file(path))
        return error_set(err, ERROR_INVALID, "%s is not a file", path);
    if (!digest_file(path, digest, err))
        return false;
    if (path_is_file(journal) && digest_file(journal, &waiting, &ignored))
        *digest = digest_chain(digest, (struct span){ (char *)waiting.bytes, DIGEST_SIZE });
    return true;
}

static bool digest_run(struct card *card, struct error *err)
{
    AUTO(run_free) struct run run = { 0 };
    if (!run_open(&run, card->path, err))
        return false;
    card->digest = run.seal;
    card->trace_count = assess_trace_count(&run);
    return true;
}

void card_identify(struct card *card, const char *path)
{
    struct error err = { 0 };
    *card = (struct card){ .path = string_copy(path),
                           .is_run = path_is_folder(path),
                           .trace_count = 1 };
    if (!(card->is_run ? digest_run(card, &err) : digest_trace(path, &card->digest, &err)))
        card->problem = string_copy(err.message);
}

static bool put_trace(struct json_writer *writer, const char *path, const struct scoring *scoring,
                      struct error *err)
{
    const struct evaluation *evaluation = scoring->evaluation;
    AUTO(transcript_free)
    struct transcript transcript = { .steps = &evaluation->steps, .keeps_all = scoring->mutates };
    AUTO(sheet_free)
    struct sheet sheet = { .evaluation = evaluation, .transcript = &transcript, .inspects = true };
    AUTO(list_free) struct list paths = { 0 };
    transcript_start(&transcript);
    list_add(&paths, path);
    if (!sheet_fill(&sheet, &paths, err))
        return false;
    json_open_array(writer, "sheets");
    json_open_object(writer, NULL);
    sheet_put_members(writer, &sheet, NULL);
    json_close_object(writer);
    json_close_array(writer);
    assess_trace(writer, scoring, &transcript);
    return census_put(writer, path, err);
}

static bool put_run(struct json_writer *writer, const struct card *card,
                    const struct scoring *scoring, struct error *err)
{
    AUTO(run_free) struct run run = { 0 };
    return run_open(&run, card->path, err) && assess_run(writer, scoring, &run, err);
}

/* A live trace may have grown meanwhile. Its card then goes under a digest that no file has. */
static void mind_growth(struct card *card)
{
    const struct json *sheet = json_first(json_member(card->document.root, "sheets"));
    struct digest after;
    struct error ignored;
    if (card->is_run || json_is_true(json_member(sheet, "closed"))
        || !digest_trace(card->path, &after, &ignored) || digest_equals(&after, &card->digest))
        return;
    card->digest = digest_chain(&card->digest, buffer_span(&card->document.text));
}

void card_make(struct card *card, const struct scoring *scoring)
{
    struct error err = { 0 };
    struct judge *judge = scoring->evaluation->judge;
    size_t wanting = judge_wanting(judge);
    if (judge)
        judge->leave = scoring->transient ? JUDGE_READ_ONLY
            : scoring->trusted            ? JUDGE_TRUSTED
                                          : JUDGE_UNTRUSTED;
    card->reused = false;
    struct json_writer writer = document_begin(&card->document);
    json_open_object(&writer, NULL);
    bool scored = card->is_run ? put_run(&writer, card, scoring, &err)
                               : put_trace(&writer, card->path, scoring, &err);
    if (judge_wanting(judge) > wanting)
        json_put_boolean(&writer, "provisional", true);
    json_close_object(&writer);
    if (scored && !document_parse(&card->document))
        scored = error_set(&err, ERROR_INVALID, "the result is too large to keep");
    if (scored)
        mind_growth(card);
    else
        card->problem = string_copy(err.message);
}

bool card_is_of(const struct card *card, const char *path)
{
    AUTO(card_free) struct card now;
    card_identify(&now, path);
    return !now.problem && digest_equals(&now.digest, &card->digest);
}

bool card_is_at_hand(const struct card *card)
{
    return card->path && card_is_of(card, card->path);
}

const struct json *card_shard(const struct card *card)
{
    return json_member(json_member(card->document.root, "run"), "shard");
}

bool card_is_provisional(const struct card *card)
{
    return json_member(card->document.root, "provisional") != NULL;
}

/* No check that is not checked cuts an oracle short, so the first pass has met every question. */
void cards_finish(struct card *cards, size_t count, const struct scoring *scoring)
{
    if (!judge_settle(scoring->evaluation->judge))
        return;
    for (size_t i = 0; i < count; i++)
        if (card_is_provisional(&cards[i]))
            card_make(&cards[i], scoring);
    judge_warn(scoring->evaluation->judge);
}

void card_free(struct card *card)
{
    free(card->path);
    free(card->problem);
    document_free(&card->document);
}

/* A stored card may be forged, and must not name a file that its run's seal does not cover. */
static bool is_trace_of_run(const char *file)
{
    return file && span_starts_with(span_of(file), RUN_TRACES "/")
        && path_name(file) == file + strlen(RUN_TRACES "/");
}

char *card_trace_path(const struct card *card, const struct json *sheet, const struct json *item)
{
    int64_t index = 0;
    json_to_integer(json_member(item, "traceIndex"), &index);
    AUTO_FREE char *file = json_copy_text(json_element(json_member(sheet, "files"), (size_t)index));
    if (card->path)
        return is_trace_of_run(file) ? path_join(card->path, file) : string_copy(card->path);
    char *id = json_copy_text(json_element(json_member(sheet, "traces"), (size_t)index));
    return id ? id : string_copy("");
}

bool sheet_is_clean(const struct json *sheet)
{
    const struct json *arm = json_member(sheet, "arm");
    return !arm || json_text_is(arm, ARM_CLEAN_ID);
}

enum truth card_check_truth(const struct json *check)
{
    enum truth truth = TRUTH_PASS;
    while (truth > TRUTH_FAIL && !json_text_is(json_member(check, "state"), truth_name(truth)))
        truth--;
    return truth;
}

enum severity card_finding_severity(const struct json *finding)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span word = json_text(json_member(finding, "severity"), &scratch);
    enum severity severity;
    return severity_parse(word, &severity) ? severity : SEVERITY_CRITICAL;
}
