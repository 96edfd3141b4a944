/* Exhibits: the traces behind a score, each checked afresh, and a way through their calls. */
#pragma once

#include "common/json/document.h"
#include "common/sign/key.h"
#include "replay/calls/stream.h"

struct card;
struct score;

enum integrity {
    INTEGRITY_INTACT,
    INTEGRITY_UNCLOSED,
    INTEGRITY_ABSENT,  /* A stored score was moved away from it. */
    INTEGRITY_INVALID, /* Altered, unreadable, or without a signature that was wanted. */
};

/* A finding, under the seq of the call that it is about. */
struct citation {
    int64_t seq;
    const struct json *finding;
};

/* One trace of the server as it is, or a source that could not be scored. Mutants have none. */
struct exhibit {
    const struct card *card;
    const struct json *sheet; /* NULL for such a source. */
    size_t place;             /* Among the sheet's traces. */
    char *name;
    char *path; /* NULL where it is absent. */
    char *run;  /* The folder of its run, or NULL. */
    enum integrity integrity;
    char *problem;         /* NULL where it is intact. */
    const char *signature; /* As `verify --json` has it. */

    /* Known where it can be read. */
    struct digest chain;
    int64_t records;
    struct document header;
    char *server;
    struct citation *citations; /* In the order of their seqs. */
    size_t citation_count;
};

struct exhibits {
    struct exhibit *items; /* In the order of the cards, their sheets and their traces. */
    size_t count;
    size_t tally[INTEGRITY_INVALID + 1];
    size_t calls;
};

/* A `stored` score is held against what lies beside it now. `key` may be NULL. */
void exhibits_gather(struct exhibits *exhibits, const struct score *score, bool stored,
                     const struct public_key *key);
void exhibits_free(struct exhibits *exhibits);

/* Reads the trace at `path`, and sets its integrity, its signature and what is then known. */
void exhibit_examine(struct exhibit *exhibit, const struct public_key *key);

void exhibit_impeach(struct exhibit *exhibit, enum integrity integrity, const char *problem);

const char *integrity_name(enum integrity integrity);

static inline bool exhibit_is_readable(const struct exhibit *exhibit)
{
    return exhibit->integrity <= INTEGRITY_UNCLOSED;
}

/* Whether a check or finding of its sheet is about this trace. */
bool exhibit_owns(const struct exhibit *exhibit, const struct json *item);

/* Gives the first of the findings at a seq, and their number. */
const struct citation *exhibit_citations(const struct exhibit *exhibit, int64_t seq, size_t *count);

/*
 * Reads the records that were checked, and no later ones; nothing unless it is readable. `record`,
 * unless it is NULL, gets each before the listener hears of it. False where the file has changed.
 */
bool exhibit_walk(const struct exhibit *exhibit, struct call_listener listener,
                  void (*record)(void *context, const struct trace_record *record),
                  struct error *err);
