/* A score's folder. One `score` at a time holds it, and each file in it is replaced whole. */
#pragma once

#include "replay/score/card.h"

#define SCORES_FOLDER "scores"
#define SCORE_RULESET "ruleset.json"
#define SCORE_CARDS "cards.jsonl"
#define SCORE_HEAD "score.json"

#define SCORE_FILE_BYTES_MAX (2048 * MIB)

struct stored_card {
    struct digest digest;
    struct span json;
};

/* Set `fd` to -1, and zero the rest. */
struct store {
    char *path;
    int fd;
    struct buffer bytes;
    struct stored_card *cards; /* Those that it held when opened, in the order of their digests. */
    size_t count;
    bool damaged; /* Its cards did not match their checksum, so it has none. */
};

/*
 * Makes or opens `folder`/scores/HASH, or `into`, and waits for its turn. Each shard has a folder
 * of its own. Refuses an `into` that holds anything but a score of the same ruleset and shard.
 */
bool store_open(struct store *store, const char *folder, const char *into,
                const struct document *ruleset, const struct shard *shard, struct error *err);

/* The folder whose scores/ is the usual place for a source's score; NULL if there is no source. */
char *store_home_of(const char *source);

/* The folder whose scores/ holds this score, or NULL. */
char *store_home(const char *score);

/* Loads a score's head, and checks nothing. */
bool store_peek(const char *score, struct document *head);

/* Opens a score only to read it. */
bool store_visit(struct store *store, const char *path, struct error *err);

/* Loads one of its JSON files. False, with ERROR_INVALID, where it is missing or no JSON. */
bool store_load(const struct store *store, const char *name, struct document *document,
                struct error *err);

/* Gives the card its document, if the store has one under its digest. */
bool store_recall(const struct store *store, struct card *card);

/* Adds the cards to those that it has, and then replaces the head. */
bool store_save(struct store *store, const struct card *cards, size_t count, struct span head,
                struct error *err);

/* Loads the ruleset of the score that was last made in `folder`/scores, if there is one. */
bool store_last_ruleset(const char *folder, struct document *ruleset);

void store_close(struct store *store);
