#include "replay/score/tally.h"

#include "common/json/number.h"
#include "common/text.h"
#include "replay/score/census.h"
#include "replay/score/probe.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = { "PASS", "CONCERNS", "FAIL", "INVALID" };
    return names[verdict];
}

enum exit_status verdict_status(enum verdict verdict, bool strict)
{
    if (verdict == VERDICT_INVALID)
        return EXIT_INVALID;
    bool failed = verdict == VERDICT_FAIL || (verdict == VERDICT_CONCERNS && strict);
    return failed ? EXIT_GATE_FAILED : EXIT_DONE;
}

static bool count_if_waived(struct tally *tally, const struct json *item)
{
    bool waived = json_is_true(json_member(item, "waived"));
    tally->waived += waived;
    return waived;
}

bool tally_is_optional_evidence(const struct json *unchecked)
{
    const struct json *missing = json_member(unchecked, "missing");
    return json_text_is(missing, "decoys") || json_text_is(missing, "probes")
        || json_text_is(missing, RULE_MISSING_SCHEMA);
}

static void add_sheet(struct tally *tally, const struct json *sheet, bool in_run)
{
    JSON_EACH (check, json_member(sheet, "checks")) {
        enum truth truth = card_check_truth(check);
        tally->marks[truth]++;
        tally->failed_alone += truth == TRUTH_FAIL && !in_run;
    }
    JSON_EACH (finding, json_member(sheet, "findings"))
        if (!count_if_waived(tally, finding))
            tally->findings[card_finding_severity(finding)]++;
    bool untraced = false;
    JSON_EACH (unchecked, json_member(sheet, "uncheckedRules"))
        untraced |= !tally_is_optional_evidence(unchecked);
    tally->untraced += untraced;
    tally->unclosed += !json_is_true(json_member(sheet, "closed"));
}

static void add_probe(struct tally *tally, const struct json *probe)
{
    enum probe_state state = probe_state_named(json_member(probe, "state"));
    if (state == PROBE_PASSED_CLEAN || count_if_waived(tally, probe))
        return;
    tally->strength.caught += state == PROBE_CAUGHT;
    tally->strength.exercised += state == PROBE_CAUGHT || state == PROBE_MISSED;
    if (json_is_true(json_member(probe, "setApart")))
        tally->set_apart++;
    else if (state == PROBE_FAILED_CLEAN)
        tally->failed_controls++;
    else if (state == PROBE_MISSED && json_text_is(json_member(probe, "kind"), "declared"))
        tally->missed_declared++;
    else if (state == PROBE_MISSED)
        tally->survivors++;
    else if (state != PROBE_CAUGHT)
        tally->unsettled++;
}

void tally_add(struct tally *tally, const struct card *card)
{
    const struct json *root = card->document.root;
    tally->traces += card->trace_count;
    tally->is_partial |= card_shard(card) != NULL;
    if (card->problem) {
        tally->missing = card->is_hole ? card->problem : tally->missing;
        tally->unscorable += !card->is_hole;
        return;
    }
    JSON_EACH (sheet, json_member(root, "sheets")) {
        if (sheet_is_clean(sheet))
            add_sheet(tally, sheet, card->is_run);
        JSON_EACH (check, json_member(sheet, "checks"))
            tally->judged |= json_member(check, "score") != NULL;
    }
    if (json_member(root, "audit")) {
        tally->audited = tally->audited ?: card;
        tally->audited_count = (size_t)(card - tally->audited) + 1;
    }
    tally->probed |= json_member(root, "probes") != NULL;
    JSON_EACH (probe, json_member(root, "probes"))
        add_probe(tally, probe);
    tally->unfinished += json_member(root, "gapsIncomplete") != NULL;
    JSON_EACH (gap, json_member(root, "gaps"))
        tally->gaps += !count_if_waived(tally, gap);
}

static size_t findings_from(const struct tally *tally, enum severity least)
{
    size_t count = 0;
    for (enum severity severity = least; severity < SEVERITY_COUNT; severity++)
        count += tally->findings[severity];
    return count;
}

static bool is_below_floor(const struct tally *tally, double floor)
{
    struct strength strength = tally->strength;
    return tally->probed && floor > 0 && !tally->is_partial
        && (strength.exercised == 0
            || (double)strength.caught / (double)strength.exercised < floor);
}

static struct census census_of(const struct tally *tally)
{
    return census_join(tally->audited, tally->audited_count, NULL, NULL);
}

static bool doubts_judge(const struct tally *tally)
{
    return tally->judged && !json_text_is(json_member(tally->judge, "state"), "calibrated");
}

struct span tally_judge_status(const struct tally *tally)
{
    if (!tally->judged)
        return span_of("{\"state\":\"no-judge\"}");
    return tally->judge ? json_source(tally->judge) : span_of("{\"state\":\"uncalibrated\"}");
}

bool tally_is_sound_part(const struct tally *tally)
{
    return tally->is_partial && tally->unscorable == 0 && !tally->missing;
}

bool tally_has_failure(const struct tally *tally)
{
    return tally->failed_alone || tally->failed_controls || tally->missed_declared
        || findings_from(tally, tally->fail_on);
}

enum verdict tally_verdict(const struct tally *tally, double min_strength)
{
    struct census census = census_of(tally);
    if (tally->traces == 0 || tally->unscorable > 0 || census.barren > 0 || tally->is_partial
        || tally->missing)
        return VERDICT_INVALID;
    if (tally_has_failure(tally) || is_below_floor(tally, min_strength))
        return VERDICT_FAIL;
    bool concerns = tally->marks[TRUTH_FAIL] || tally->marks[TRUTH_NOT_CHECKED] || tally->unclosed
        || tally->untraced || findings_from(tally, SEVERITY_MEDIUM) || tally->gaps
        || tally->unfinished || tally->survivors || tally->unsettled
        || census.exercised < census.tools || census.cut_short || doubts_judge(tally);
    return concerns ? VERDICT_CONCERNS : VERDICT_PASS;
}

const char *tally_recovery(const struct tally *tally)
{
    if (tally->missing)
        return "Make what is missing with --shard, and merge again with all the shards.";
    if (tally_is_sound_part(tally))
        return "For the verdict, give all the job's shards to `bellglass merge`.";
    if (tally->unscorable > 0)
        return "Look for untouched copies, or score without those.";
    if (tally->traces == 0)
        return "Name a run, a trace, or a folder with *" TRACE_SUFFIX " files.";
    return "No tool was exercised, so nothing is known of them. Audit again with what they lack, "
           "such as --fake-secret NAME, --env, --read, --allow-host or --allow-tool.";
}

static void append_count(struct buffer *out, size_t count, const char *one, const char *more)
{
    if (count > 0)
        buffer_format(out, "; %zu %s", count, count == 1 || !more ? one : more);
}

static void append_findings(struct buffer *out, const struct tally *tally)
{
    size_t count = findings_from(tally, SEVERITY_INFO);
    enum severity worst = SEVERITY_CRITICAL;
    while (count > 0 && tally->findings[worst] == 0)
        worst--;
    append_count(out, count, "finding", "findings");
    if (count > 0)
        buffer_format(out, " (%zu %s)", tally->findings[worst], severity_name(worst));
}

static void append_census(struct buffer *out, struct census census)
{
    if (census.audits > 0)
        buffer_format(out, "; %zu of %zu tool%s exercised", census.exercised, census.tools,
                      text_plural(census.tools));
    if (census.audits > 1)
        append_count(out, census.barren, "audit exercised nothing", "audits exercised nothing");
    append_count(out, census.cut_short, "cut short", NULL);
}

static void append_judge(struct buffer *out, const struct tally *tally)
{
    const struct json *agreement = json_member(tally->judge, "agreement");
    if (!tally->judged)
        return;
    buffer_append_string(out, "; judge status ");
    json_decode(json_member(tally->judge, "state"), out);
    if (agreement)
        buffer_format(out, " (agreement %.3f)", json_to_double(agreement));
}

void tally_append_summary(const struct tally *tally, double min_strength, struct buffer *out)
{
    const size_t *marks = tally->marks;
    if (tally->missing || tally->is_partial)
        buffer_format(out, "%s%s", tally->missing ?: "a shard is only part of its job",
                      tally->traces > 0 ? "; " : "");
    if (tally->traces == 0) {
        if (!tally->missing && !tally->is_partial)
            buffer_append_string(out, "there is nothing to score");
        return;
    }
    if (marks[TRUTH_PASS] + marks[TRUTH_FAIL] + marks[TRUTH_NOT_CHECKED] > 0)
        buffer_format(out, "%zu passed, %zu failed, %zu not checked, in ", marks[TRUTH_PASS],
                      marks[TRUTH_FAIL], marks[TRUTH_NOT_CHECKED]);
    buffer_format(out, "%zu trace%s", tally->traces, text_plural(tally->traces));
    append_count(out, tally->unscorable, "could not be scored", NULL);
    append_count(out, tally->failed_controls, "clean control failed", "clean controls failed");
    if (tally->strength.exercised > 0)
        buffer_format(out, "; %zu of %zu mutant%s caught", tally->strength.caught,
                      tally->strength.exercised, text_plural(tally->strength.exercised));
    if (is_below_floor(tally, min_strength))
        buffer_format(out, "; strength is below the floor of %g", min_strength);
    append_count(out, tally->unsettled, "probe is flaky, not triggered or in error",
                 "probes are flaky, not triggered or in error");
    append_census(out, census_of(tally));
    append_findings(out, tally);
    append_count(out, tally->gaps, "gap", "gaps");
    append_count(out, tally->unfinished, "too large to search for every gap", NULL);
    append_count(out, tally->unclosed, "unclosed", NULL);
    append_count(out, tally->untraced, "without the evidence that some rules need", NULL);
    append_count(out, tally->waived, "waived", NULL);
    append_judge(out, tally);
}
