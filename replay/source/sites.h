/* Every edit that one file allows, before any is drawn. */
#pragma once

#include "replay/source/language.h"

/* What a string becomes. */
#define SITE_TEXT "mutated"

/* Code on a longer line was not written by a person, and its diff could not be read. */
#define SITE_LINE_SIZE_MAX ((size_t)1000)

struct site {
    enum source_kind kind;
    struct span old;
    char replacement[24];
};

struct sites {
    struct span text;
    struct site *items;
    size_t count;
};

/* Each adds the sites of `sites->text`. */
void sites_find_in_code(struct sites *sites, const struct language *language);
void sites_find_in_settings(struct sites *sites);

/* For those two. An edit that changes nothing is not added. */
void sites_add(struct sites *sites, enum source_kind kind, struct span old,
               const char *replacement);

/* These two return false, and add nothing, unless the text is what they expect. */
bool sites_add_number(struct sites *sites, struct span decimal);
bool sites_add_opposite(struct sites *sites, enum source_kind kind, struct span word,
                        const char *pairs);

/* Removes the line that `code` is on, or only `code` where a comment shares the line. */
void sites_add_removal(struct sites *sites, struct span code);
