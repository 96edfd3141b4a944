/* The counts over a score's cards, and the one verdict that follows from them. It does no I/O. */
#pragma once

#include "replay/score/card.h"

enum verdict {
    VERDICT_PASS,
    VERDICT_CONCERNS,
    VERDICT_FAIL,
    VERDICT_INVALID,
};

const char *verdict_name(enum verdict verdict);
enum exit_status verdict_status(enum verdict verdict, bool strict);

struct strength {
    size_t caught;
    size_t exercised;
};

/* Set `fail_on` and `judge`, and zero the rest. Waived items are counted only in `waived`. */
struct tally {
    enum severity fail_on;
    const struct json *judge; /* From ruleset_judge. */

    bool is_partial;     /* It is a shard's, or counts a shard's run. */
    const char *missing; /* Which shards are. */

    size_t traces;
    size_t unscorable; /* Traces and runs. */
    size_t unclosed;
    size_t untraced; /* Rules lacked evidence that is usually recorded. */
    size_t marks[TRUTH_PASS + 1];
    size_t failed_alone; /* Failures outside a run, where no probe weighs them. */
    size_t findings[SEVERITY_COUNT];
    size_t gaps;
    size_t unfinished; /* Searches for gaps that reached a bound. */
    size_t waived;
    bool judged; /* A judged check ran, on a mutant's trace or any other. */

    struct strength strength;
    bool probed;
    size_t failed_controls;
    size_t missed_declared;
    size_t survivors;
    size_t unsettled; /* Flaky, not triggered, or in error. */
    size_t set_apart;

    /* From the first card of an audit to the last. Such cards are weighed together. */
    const struct card *audited;
    size_t audited_count;
};

/* The cards of one tally lie in one array, are added in its order, and outlive the tally. */
void tally_add(struct tally *tally, const struct card *card);

/* `min_strength` is 0 for no floor. */
enum verdict tally_verdict(const struct tally *tally, double min_strength);

/* Whether it is INVALID only because the rest of its job is not in it. */
bool tally_is_sound_part(const struct tally *tally);

/* Whether it has a failure that no other shard could make up for. */
bool tally_has_failure(const struct tally *tally);

/* The score's `judgeStatus`, as JSON. */
struct span tally_judge_status(const struct tally *tally);

/* What to do about an INVALID verdict. */
const char *tally_recovery(const struct tally *tally);

/* One line for people. */
void tally_append_summary(const struct tally *tally, double min_strength, struct buffer *out);

/* Whether a sheet's `uncheckedRules` entry lacks only what is recorded on request, such as decoys.
 */
bool tally_is_optional_evidence(const struct json *unchecked);
