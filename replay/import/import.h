/* Turns files of chat transcripts into a folder of traces. docs/importing.md describes it. */
#pragma once

#include "common/json/config.h"
#include "replay/import/conversion.h"
#include "replay/import/holdings.h"
#include "replay/import/layout.h"

/* Chat Completions has no mark for a result that failed, so by default its first word decides. */
#define IMPORT_FAILURE_PATTERN "(?i)^\\s*(error\\s*:|\\{\\s*\"error\"\\s*:\\s*(\"[^\"]|\\{|true))"

struct import_tally {
    size_t imported;
    size_t present;

    /* Of the imported ones. */
    size_t counts[CONVERSION_COUNTS];
    size_t with_case;
    size_t with_definitions;
    size_t attempts[IMPORT_PASSED + 1];
    struct list case_places;
    struct list outcome_places;
};

/* Set the first group and `holdings.lock`, and zero the rest. */
struct import {
    const char *folder;
    struct layout layout;
    const char *failure;      /* A pattern; empty for none. */
    const struct json *tools; /* May be NULL. */
    struct list labels;       /* KEY=VALUE, with no key twice. */

    struct import_tally tally;
    struct defects refusals;
    struct pattern *pattern;
    struct holdings holdings;
    struct digest settings;
};

/* Call import_free whether or not this succeeds. */
bool import_start(struct import *import, struct error *err);

/* What cannot be read goes to `refusals`. False means that a trace could not be written. */
bool import_file(struct import *import, const char *path, struct error *err);

void import_free(struct import *import);
