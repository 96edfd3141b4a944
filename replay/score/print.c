/* A score for people: what needs their attention in full, and the rest in brief. */
#include "replay/score/print.h"

#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/text.h"
#include "replay/judge/stamp.h"
#include "replay/output.h"
#include "replay/score/census.h"
#include "replay/score/probe.h"
#include "replay/score/repeats.h"

/* Past this many traces, those that pass are only counted. */
#define QUIET_FROM ((size_t)20)

/* Of the automatic mutants that survive, this many are shown. */
#define SURVIVORS_SHOWN ((size_t)50)

static void append_notice(struct buffer *out, enum tone tone, const char *label, const char *text)
{
    buffer_append_string(out, "  ");
    output_append_toned(out, tone, label);
    buffer_format(out, "%*s", 15 - (int)strlen(label), "");
    text_append_safe(out, span_of(text));
    buffer_append_byte(out, '\n');
}

static void append_doubts(struct buffer *out, const struct json *sheet)
{
    if (!json_is_true(json_member(sheet, "closed")))
        append_notice(out, TONE_DOUBT, "unclosed",
                      "the trace has no end, so calls may be missing from it");
    AUTO(buffer_free) struct buffer names = { 0 };
    JSON_EACH (unchecked, json_member(sheet, "uncheckedRules")) {
        if (tally_is_optional_evidence(unchecked))
            continue;
        buffer_append_string(&names, names.size ? ", " : "the trace lacks the evidence for ");
        output_append_value(&names, json_member(unchecked, "rule"), 64);
    }
    if (names.size > 0)
        append_notice(out, TONE_DOUBT, "not-checked", buffer_string(&names));
}

/* The clean trials have the same oracles in the same order, and each is shown at its worst. */
static void append_checks(struct buffer *out, const struct score *score, const struct card *card)
{
    struct worst {
        const struct json *check;
        const struct json *sheet;
    };
    const struct json *sheets = json_member(card->document.root, "sheets");
    size_t count = json_count(json_member(json_first(sheets), "checks"));
    AUTO_FREE struct worst *worst = memory_new(count, sizeof(struct worst));
    JSON_EACH (sheet, sheets) {
        size_t i = 0;
        JSON_EACH (check, sheet_is_clean(sheet) ? json_member(sheet, "checks") : NULL) {
            if (i < count
                && (!worst[i].check || card_check_truth(check) < card_check_truth(worst[i].check)))
                worst[i] = (struct worst){ check, sheet };
            i++;
        }
    }
    for (size_t i = 0; i < count && worst[i].check; i++) {
        score_append_check(out, score, worst[i].check);
        if (!card->is_run || card_check_truth(worst[i].check) == TRUTH_PASS)
            continue;
        AUTO_FREE char *path = card_trace_path(card, worst[i].sheet, worst[i].check);
        buffer_format(out, "%19s%-10s", "", "trace");
        text_append_safe(out, span_of(path));
        buffer_append_byte(out, '\n');
    }
}

static void append_probes(struct buffer *out, const struct json *probes)
{
    size_t counts[PROBE_STATES] = { 0 };
    size_t set_apart = 0;
    JSON_EACH (probe, probes) {
        const struct json *kind = json_member(probe, "kind");
        enum probe_state state = probe_state_named(json_member(probe, "state"));
        if (json_member(probe, "setApart"))
            set_apart++;
        else if (json_text_is(kind, "clean") || json_text_is(kind, "declared")
                 || (counts[state]++ < SURVIVORS_SHOWN && state != PROBE_CAUGHT
                     && state != PROBE_NOT_TRIGGERED))
            score_append_probe(out, probe);
    }
    for (enum probe_state state = 0; state < PROBE_STATES; state++) {
        bool is_brief = state == PROBE_CAUGHT || state == PROBE_NOT_TRIGGERED;
        size_t unshown = counts[state] - (is_brief ? 0 : size_min(counts[state], SURVIVORS_SHOWN));
        AUTO_FREE char *text = string_format("%zu %sautomatic mutant%s; --json lists them", unshown,
                                             is_brief ? "" : "more ", text_plural(unshown));
        if (unshown > 0)
            append_notice(out, state == PROBE_CAUGHT ? TONE_GOOD : TONE_DOUBT,
                          probe_state_name(state), text);
    }
    AUTO_FREE char *text = string_format(
        "%zu that did not build or start, or that only a judge could catch", set_apart);
    if (set_apart > 0)
        append_notice(out, TONE_FAINT, "set apart", text);
}

static void append_gaps(struct buffer *out, const struct json *card)
{
    const struct json *gaps = json_member(card, "gaps");
    const struct json *clean = json_first(json_member(card, "probes"));
    size_t ready = 0;
    if (json_first(gaps))
        buffer_append_byte(out, '\n');
    JSON_EACH (gap, gaps) {
        score_append_gap(out, gap);
        ready += json_is_true(json_member(gap, "ready")) && !json_member(gap, "waived");
    }
    AUTO_FREE char *text =
        string_format("%zu of these fixes; `bellglass fix DIR` appends %s to the evaluation in DIR",
                      ready, ready == 1 ? "it" : "them");
    if (ready > 0 && probe_state_named(json_member(clean, "state")) == PROBE_PASSED_CLEAN)
        append_notice(out, TONE_FAINT, "ready", text);
}

static void append_card(struct buffer *out, const struct score *score, const struct card *card)
{
    const struct json *root = card->document.root;
    AUTO_FREE char *name =
        card_trace_path(card, card->is_run ? NULL : json_first(json_member(root, "sheets")), NULL);
    if (card->is_hole)
        return;
    text_append_safe(out, span_of(name));
    buffer_append_byte(out, '\n');
    if (card->problem)
        append_notice(out, TONE_BAD, "unscorable", card->problem);
    append_checks(out, score, card);
    JSON_EACH (sheet, json_member(root, "sheets")) {
        if (!sheet_is_clean(sheet))
            continue;
        JSON_EACH (finding, json_member(sheet, "findings"))
            score_append_finding(out, finding);
        append_doubts(out, sheet);
    }
    if (json_first(json_member(root, "probes")))
        buffer_append_byte(out, '\n');
    append_probes(out, json_member(root, "probes"));
    append_gaps(out, root);
    buffer_append_byte(out, '\n');
}

/* `last` is the card that was shown last, if any. What they both lack needs saying only once. */
static bool is_unremarkable(const struct score *score, const struct card *card,
                            const struct card *last)
{
    struct span lacks = span_of("/sheets/0/uncheckedRules");
    struct tally tally = { .fail_on = score->tally.fail_on, .judge = score->tally.judge };
    tally_add(&tally, card);
    if (last && !card->is_run
        && span_equals(json_source(json_at(card->document.root, lacks)),
                       json_source(json_at(last->document.root, lacks))))
        tally.untraced = 0;
    return tally_verdict(&tally, 0) == VERDICT_PASS;
}

static void append_strength(struct buffer *out, const struct score *score)
{
    const struct json *interval =
        json_member(json_member(score->head.root, "strength"), "interval");
    struct strength strength = score->tally.strength;
    if (strength.exercised == 0)
        return;
    buffer_format(out, "Strength: %zu caught of %zu exercised (95%% interval ", strength.caught,
                  strength.exercised);
    output_append_value(out, json_element(interval, 0), 8);
    buffer_append_string(out, " to ");
    output_append_value(out, json_element(interval, 1), 8);
    buffer_append_string(out, ")\n");
}

static void append_keeping(struct buffer *out, const struct score *score)
{
    size_t reused = 0;
    for (size_t i = 0; i < score->card_count; i++)
        reused += score->cards[i].reused ? score->cards[i].trace_count : 0;
    for (size_t i = 0; i < score->rules_changed.count; i++) {
        buffer_append_string(out, i == 0 ? "Changed since the last score: " : ", ");
        text_append_safe(out, span_of(score->rules_changed.items[i]));
    }
    if (score->rules_changed.count > 0)
        buffer_append_byte(out, '\n');
    if (!score->path)
        return;
    buffer_append_string(out, "Score: ");
    text_append_safe(out, span_of(score->path));
    if (reused > 0)
        buffer_format(out, " (%zu already current)", reused);
    buffer_append_byte(out, '\n');
}

/* Nothing is wrong with a shard, so people are not told that it is INVALID. */
static void append_label(struct buffer *out, const struct score *score)
{
    static const enum tone tones[] = { TONE_GOOD, TONE_DOUBT, TONE_BAD, TONE_BAD };

    AUTO(shard_free) struct shard shard = { 0 };
    if (!tally_is_sound_part(&score->tally)
        || !shard_read(&shard, json_member(score->head.root, "shard"))) {
        output_append_toned(out, tones[score->verdict], verdict_name(score->verdict));
        return;
    }
    AUTO_FREE char *label = string_format("SHARD %zu/%zu", shard.index, shard.count);
    output_append_toned(out, tally_has_failure(&score->tally) ? TONE_BAD : TONE_DOUBT, label);
}

void score_append_verdict(struct buffer *out, const struct score *score)
{
    append_strength(out, score);
    repeats_append(out, json_member(score->head.root, "passK"));
    if (score->tally.judged)
        stamp_append_status(out, json_member(score->head.root, "judgeStatus"));
    append_keeping(out, score);
    append_label(out, score);
    buffer_append_string(out, ": ");
    output_append_value(out, json_member(score->head.root, "summary"), 1024);
    buffer_append_byte(out, '\n');
    if (score->verdict == VERDICT_INVALID)
        output_append_indented(out, "  ", span_of(tally_recovery(&score->tally)));
}

static void append_unexercised(void *out, const struct json *tool)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    json_decode(json_member(tool, "name"), &text);
    buffer_append_string(&text, ": ");
    json_decode(json_member(tool, "reason"), &text);
    append_notice(out, TONE_DOUBT, "not exercised", buffer_string(&text));
}

void score_print_text(const struct score *score)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    const struct card *last = NULL;
    for (size_t i = 0; i < score->card_count; i++) {
        if (score->card_count <= QUIET_FROM || !is_unremarkable(score, &score->cards[i], last))
            append_card(&out, score, last = &score->cards[i]);
        output_text(&out);
    }
    census_join(score->cards, score->card_count, append_unexercised, &out);
    buffer_append_string(&out, out.size > 0 ? "\n" : "");
    score_append_verdict(&out, score);
    output_text(&out);
}
