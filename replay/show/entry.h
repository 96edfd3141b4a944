/* The entries of a timeline, as text: the head, calls, effects and the ending. */
#pragma once

#include "replay/output.h"
#include "replay/show/view.h"

/* How much of a stranger's text a folded timeline shows in one place. */
#define ENTRY_BRIEF ((size_t)160)

struct page {
    struct buffer text;
    const struct view *view;
    bool imported;                  /* Its entries have no times. */
    char day[sizeof("2026-10-07")]; /* Of the last entry. */
};

static inline size_t page_limit(const struct page *page)
{
    return page->view->unfolded ? SIZE_MAX : ENTRY_BRIEF;
}

/* Starts an entry's line with its time and a word, after the date if that has changed. */
void entry_begin(struct page *page, int64_t wall, enum tone tone, const char *word);

void entry_head(struct page *page, const struct json *header);
void entry_call(struct page *page, const struct call *call);

/* Adds nothing for a phase in which nothing happened. */
void entry_phase(struct page *page, const char *name, const struct effects *effects);

void entry_change(struct page *page, int64_t wall, const struct json *change);
void entry_end(struct page *page, int64_t wall, const struct json *end);

enum tone outcome_tone(enum outcome outcome);
