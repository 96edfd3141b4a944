/* The entries of a timeline, as text: the head, calls, effects and the ending. */
#pragma once

#include "replay/calls/call.h"
#include "replay/output.h"

/* How much of a stranger's text a folded timeline shows in one place. */
#define ENTRY_BRIEF ((size_t)160)

struct page {
    struct buffer text;
    bool unfolded;
    char day[sizeof("2026-10-07")]; /* Of the last entry. */
};

static inline size_t page_limit(const struct page *page)
{
    return page->unfolded ? SIZE_MAX : ENTRY_BRIEF;
}

/* Starts an entry's line with its time and a word, after the date if that has changed. */
void entry_begin(struct page *page, int64_t wall, enum tone tone, const char *word);

void entry_head(struct page *page, const struct json *header);
void entry_call(struct page *page, const struct call *call);

/* Adds nothing for a phase in which nothing happened. `now` dates one that lists no effect. */
void entry_phase(struct page *page, const char *name, const struct effects *effects, int64_t now);

void entry_end(struct page *page, int64_t wall, const struct json *end);

enum tone outcome_tone(enum outcome outcome);
