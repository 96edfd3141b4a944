#include "replay/score/score.h"

#include "common/memory.h"
#include "common/text.h"

static void count_sheet(struct score *score, const struct sheet *sheet)
{
    score->unscorable += sheet->problem != NULL;
    score->unclosed += !sheet->problem && !sheet->closed;
    for (size_t i = 0; i < sheet->mark_count; i++)
        score->marks[sheet->marks[i].truth]++;
}

static enum verdict verdict_of(const struct score *score)
{
    if (score->sheet_count == 0 || score->unscorable > 0)
        return VERDICT_INVALID;
    if (score->marks[TRUTH_FAIL] > 0)
        return VERDICT_FAIL;
    return score->marks[TRUTH_NOT_CHECKED] > 0 || score->unclosed > 0 ? VERDICT_CONCERNS
                                                                      : VERDICT_PASS;
}

static char *summarise(const struct score *score)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    size_t scored = score->sheet_count - score->unscorable;
    buffer_format(&text, "%zu passed, %zu failed, %zu not checked, in %zu trace%s",
                  score->marks[TRUTH_PASS], score->marks[TRUTH_FAIL],
                  score->marks[TRUTH_NOT_CHECKED], scored, text_plural(scored));
    if (score->unclosed > 0)
        buffer_format(&text, "; %zu unclosed", score->unclosed);
    if (score->unscorable > 0)
        buffer_format(&text, "; %zu could not be scored", score->unscorable);
    return string_copy(buffer_string(&text));
}

struct score score_traces(const struct evaluation *evaluation, const struct list *paths)
{
    struct score score = { .ruleset = evaluation_digest(evaluation), .traces = paths->count };
    for (size_t i = 0; evaluation->oracle_count > 0 && i < paths->count; i++) {
        struct sheet *sheet = ARRAY_PUSH(score.sheets, score.sheet_count);
        *sheet = sheet_score(evaluation, paths->items[i]);
        count_sheet(&score, sheet);
    }
    score.verdict = verdict_of(&score);

    if (paths->count == 0) {
        score.summary = string_copy("there are no traces to score");
        score.recovery = "Name a trace, or a folder with *" TRACE_SUFFIX " files.";
    } else if (evaluation->oracle_count == 0) {
        score.summary = string_copy("there are no oracles to score with");
        score.recovery = "Give --evaluation DIR, whose evaluation.json lists \"oracles\" such as\n"
                         "{\"id\": \"works\", \"tool\": \"*\", \"at\": \"/outcome\", \"equals\": "
                         "\"ok\"}";
    } else {
        score.summary = summarise(&score);
        if (score.unscorable > 0)
            score.recovery = "Look for untouched copies, or score without those files.";
    }
    return score;
}

void score_free(struct score *score)
{
    for (size_t i = 0; i < score->sheet_count; i++)
        sheet_free(&score->sheets[i]);
    free(score->sheets);
    free(score->summary);
}
