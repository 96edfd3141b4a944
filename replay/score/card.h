/*
 * A card: all that one ruleset makes of one trace or one run, as JSON without a path in it. It is
 * kept under the digest of its source, so it is made once. docs/scoring.md gives its members.
 */
#pragma once

#include "common/json/document.h"
#include "replay/score/scoring.h"

struct card {
    char *path; /* Of the trace or the run; NULL where that is not known. */
    bool is_run;
    char *problem; /* Why it is unscorable, and has no document; or NULL. */
    bool is_hole;  /* It stands for the shards that its problem names as missing. */
    struct digest digest;
    struct document document;
    size_t trace_count;
    bool reused;
};

/* Works out the digest of what is at `path`, or else sets `problem`. Of a run, it checks the seal.
 */
void card_identify(struct card *card, const char *path);

/* Scores it, or sets `problem`. Its questions for the judge wait for cards_finish. */
void card_make(struct card *card, const struct scoring *scoring);

/* Asks the judge all that these cards need, and makes those again that needed any. */
void cards_finish(struct card *cards, size_t count, const struct scoring *scoring);

/* Whether what is at `path` has the bytes that were scored. It reads them all. */
bool card_is_of(const struct card *card, const char *path);

/* The same for its own `path`. */
bool card_is_at_hand(const struct card *card);

/* The `shard` of its run, or NULL. */
const struct json *card_shard(const struct card *card);

/* Whether it lacks an opinion that the judge may yet give. Such a card is never reused. */
bool card_is_provisional(const struct card *card);

void card_free(struct card *card);

/* The path of the trace that a check or finding of one of its sheets is about; else the trace's id.
 */
char *card_trace_path(const struct card *card, const struct json *sheet, const struct json *item);

/* Whether a sheet is of the server as it is, and not of a mutant. */
bool sheet_is_clean(const struct json *sheet);

/* A stored card may hold anything, so what is not understood reads as a failure, or as critical. */
enum truth card_check_truth(const struct json *check);
enum severity card_finding_severity(const struct json *finding);
