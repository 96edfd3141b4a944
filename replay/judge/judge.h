/*
 * An evaluation's judge. Consulting it never waits for the model: what is not known yet is noted,
 * and judge_settle asks all of that at once. The caller then consults it again.
 */
#pragma once

#include "replay/judge/opinion.h"
#include "replay/model/client.h"

enum judge_leave {
    JUDGE_UNTRUSTED, /* It gives only replies that are cached. */
    JUDGE_READ_ONLY, /* The same, for another reason. */
    JUDGE_TRUSTED,
};

struct labelled {
    char *id;
    double label;
    struct question question;
};

/* It serves one thread at a time. */
struct judge {
    /* From the evaluation. */
    struct model model;
    char *file; /* The evaluation's own. */
    char *root; /* As it is written there; or NULL. */
    bool used[QUESTION_KINDS];
    struct labelled *examples;
    size_t example_count;
    double min_agreement;
    double max_bias;

    /* From the command. */
    enum judge_leave leave;
    bool forgets; /* It asks again what is cached. */

    size_t wanting; /* How often it has had no final opinion to give. */

    struct chambers *chambers; /* Made at first use. */
};

static inline bool judge_is_used(const struct judge *judge)
{
    return judge && (judge->used[QUESTION_RUBRIC] || judge->used[QUESTION_GROUNDED]);
}

static inline size_t judge_wanting(const struct judge *judge)
{
    return judge ? judge->wanting : 0;
}

/* The evaluation's folder. For the copy that is sealed in a run, that is the folder above runs/. */
const char *judge_home(struct judge *judge);

/* Of the model, its settings, a command's files and the prompts. It is the same in any checkout. */
const struct digest *judge_digest(struct judge *judge);

/* Valid until the judge is freed. judge_settle may change it. */
const struct opinion *judge_consult(struct judge *judge, const struct question *question);

/* Returns whether any opinion has changed since the last call. */
bool judge_settle(struct judge *judge);

/* The first failure to get a reply, or NULL. */
const struct error *judge_failure(const struct judge *judge);

/* Prints that on stderr, with its remedy. */
void judge_warn(const struct judge *judge);

/* Takes NULL too. */
void judge_free(struct judge *judge);
