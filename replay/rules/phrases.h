/* The text patterns of phrases.txt, each tried only near the words that its matches must hold. */
#pragma once

#include "common/pattern.h"
#include "replay/rules/rules.h"
#include "replay/rules/wordset.h"

#define PHRASES_MAX 31

/* Among the candidates: the text has a control or a character that is not ASCII. */
#define PHRASES_NOT_PLAIN (UINT32_C(1) << PHRASES_MAX)

struct phrase {
    struct span name;
    enum rule_id rule;
    enum severity in_definition; /* SEVERITY_COUNT where it is no finding. */
    enum severity in_answer;
    struct buffer source;
    size_t reach; /* How far before a lead a match may start. SIZE_MAX: back to white space. */

    /* Each is compiled when it is first needed. */
    struct pattern *near_leads;
    struct pattern *anywhere;
};

struct phrases {
    struct phrase items[PHRASES_MAX];
    size_t count;

    /* Their tags have bit N set for item N. */
    struct wordset anchors;
    struct wordset leads;
};

struct phrase_hit {
    enum pattern_result result;
    struct span match;
};

/* Fills a zeroed one. */
void phrases_load(struct phrases *phrases);

/* Has bit N set if item N may match. */
uint32_t phrases_candidates(const struct phrases *phrases, struct span text);

/* False only if no string of the value, keys included, has a candidate. */
bool phrases_may_concern(const struct phrases *phrases, const struct json *value);

/* Searches the whole text. A number counts only if its check digits are right. */
enum pattern_result phrase_find(struct phrase *phrase, struct span text, struct span *match);

/* As phrase_find for each item whose bit is set, in one pass. Leaves the other hits alone. */
void phrases_find(struct phrases *phrases, struct span text, uint32_t wanted,
                  struct phrase_hit hits[PHRASES_MAX]);

void phrases_free(struct phrases *phrases);
