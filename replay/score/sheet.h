/* A sheet: what the oracles and rules make of one trace, or of the traces of one trial. */
#pragma once

#include "common/json/writer.h"
#include "replay/oracle/concerns.h"
#include "replay/score/scoring.h"

/* A value longer than this is kept as the start of its JSON text. */
#define EXCERPT_MAX ((size_t)2048)

/* Traces with the same value of this label are one case, tried on different servers or models. */
#define CASE_LABEL "case"

/* What came of one oracle. */
struct mark {
    enum truth truth;
    size_t calls;       /* That an oracle with "tool" was applied to. */
    size_t calls_alike; /* Those of them that came out as `truth`. */
    size_t number;      /* Of the first of those. */
    double elapsed_ns;  /* Of the calls that it looked at. */
    struct buffer why;  /* Members of a JSON object, which describe that one. */
    struct hearing hearing;
    const struct opinion *opinion; /* The judge's of that one, if it had a say. */
};

/* Set the first group, and zero the rest. */
struct sheet {
    const struct evaluation *evaluation;
    struct transcript *transcript; /* Started, and empty. */
    bool inspects;                 /* The rules apply too. */

    struct mark *marks; /* One for each oracle. */
    struct findings *findings;
    char **trace_ids;
    size_t trace_count;
    struct list targets; /* The digests of the servers' programs. */
    char *case_key;
    bool has_outcome; /* An imported transcript says whether it `passed`. */
    bool passed;
    double elapsed_ns;
    bool used_hosts;
    bool wants_judge; /* A judged check went without the judge's opinion. */
    struct inspection *inspection;
    struct concerns concerns;
    const struct concern *concern; /* Of the call that has just ended. */
};

/* Reads the traces and finishes the transcript. False, with ERROR_INVALID, for a bad trace. */
bool sheet_fill(struct sheet *sheet, const struct list *paths, struct error *err);

/* Writes its members, which docs/scoring.md lists.
 * `known`, unless it is NULL, gathers fingerprints, so that trials do not repeat a finding. */
void sheet_put_members(struct json_writer *writer, const struct sheet *sheet, struct list *known);

void sheet_free(struct sheet *sheet);

/* Writes a value that is not NULL under `key`; or its start, as text, under `key` + "Start". */
void excerpt_put(struct json_writer *writer, const char *key, const struct json *value);
