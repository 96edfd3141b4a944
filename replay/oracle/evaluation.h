/* The part of evaluation.json that decides a verdict. Reading it never touches the project. */
#pragma once

#include "replay/oracle/judged.h"
#include "replay/oracle/transcript.h"
#include "replay/oracle/waivers.h"
#include "replay/rules/rules.h"

struct oracle {
    const struct json *source;
    char *id;
    char *tool; /* A `*` pattern; NULL for an oracle over the whole trace. */
    struct check check;
};

/* A zeroed one has no oracles. It serves one thread at a time. */
struct evaluation {
    struct config config;
    struct steps steps;
    struct oracle *oracles;
    size_t oracle_count;
    struct rule_settings rules;
    struct waivers waivers;
    struct list ignored; /* Pointers into a response-body that vary. A step of `*` is any step. */
    double min_strength; /* 0 for no floor. */
    struct judge *judge; /* NULL in a zeroed one. It learns, even where the rest is const. */
};

/* `place` is a folder with evaluation.json, or the file. False where it has defects. */
bool evaluation_load(struct evaluation *evaluation, const char *place, struct defects *defects,
                     struct error *err);

/* The same from memory. `name` is for defects. */
bool evaluation_parse(struct evaluation *evaluation, const char *name, struct span text,
                      struct defects *defects, struct error *err);

/* Makes a zeroed one decide as `original` does, for another thread. Its judge is its own. */
void evaluation_copy(struct evaluation *copy, const struct evaluation *original);

/* Appends the text of the evaluation with the `plan` and `oracles` of a gap's fix added to its own.
 */
void evaluation_extend(const struct evaluation *evaluation, const struct json *fix,
                       struct buffer *out);

void evaluation_free(struct evaluation *evaluation);

/* Judges an oracle without "tool", or one with "tool" on a call that it may apply to. */
struct judgement oracle_hear(const struct oracle *oracle, const struct transcript *transcript,
                             const struct subject *call, struct hearing *hearing);

/* What any oracle comes to on a transcript that has kept all its calls. No judge is asked. */
enum truth oracle_truth(const struct oracle *oracle, const struct transcript *transcript);

/* The same with a judge, which is consulted. It may be NULL. */
enum truth oracle_conclude(const struct oracle *oracle, const struct transcript *transcript,
                           struct judge *judge);
