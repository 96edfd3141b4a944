/* The text patterns of phrases.txt, behind one pass that tells which of them are worth trying. */
#pragma once

#include "common/pattern.h"
#include "replay/rules/rules.h"

#define PHRASES_MAX 31
#define PHRASE_ANCHORS_MAX 255
#define PHRASE_SLOT_BITS 14
#define PHRASE_TAIL_BITS 14

/* Among the candidates: the text has a control or a character that is not ASCII. */
#define PHRASES_NOT_PLAIN (UINT32_C(1) << PHRASES_MAX)

struct phrase {
    struct span name;
    enum rule_id rule;
    enum severity in_definition; /* SEVERITY_COUNT where it is no finding. */
    enum severity in_answer;
    struct buffer source;
    struct pattern *pattern; /* Compiled when it is first needed. */
};

struct phrases {
    struct phrase items[PHRASES_MAX];
    size_t count;

    unsigned char folded[256];
    uint32_t by_byte[256];
    struct phrase_anchor {
        uint64_t bytes;
        uint32_t phrases;
    } anchors[PHRASE_ANCHORS_MAX + 1]; /* From 1. */
    size_t anchor_count;
    uint8_t slots[1 << PHRASE_SLOT_BITS];
    bool tails[1 << PHRASE_TAIL_BITS]; /* By a hash of an anchor's last four bytes. */
};

/* Fills a zeroed one. */
void phrases_load(struct phrases *phrases);

/* Has bit N set if item N may match. */
uint32_t phrases_candidates(const struct phrases *phrases, struct span text);

/* False only if no string of the value, keys included, has a candidate. It decodes none. */
bool phrases_may_concern(const struct phrases *phrases, const struct json *value);

/* A number counts only if its check digits are right. */
enum pattern_result phrase_find(struct phrase *phrase, struct span text, struct span *match);

void phrases_free(struct phrases *phrases);
