/* Where an entry keeps its messages, tools, case key and outcome: as flags say, or as is usual. */
#pragma once

#include "common/json/value.h"

/* Each place is a member's name, names joined by dots, or a JSON Pointer. NULL tries the usual. */
struct layout {
    const char *messages;
    const char *case_key;
    const char *outcome;
    double pass_at; /* The least number that is a pass. */
};

struct found {
    const struct json *value; /* May be NULL. */
    const char *place;
};

enum import_outcome {
    IMPORT_UNKNOWN,
    IMPORT_FAILED,
    IMPORT_PASSED,
};

/* The message that a value is, or that it wraps as a line of a log does; or NULL. */
const struct json *layout_message(const struct json *value);

/* These give a list, or NULL. */
const struct json *layout_messages(const struct json *entry, const char *named);
const struct json *layout_tools(const struct json *entry);

/* The list of entries that a value is or holds; NULL where it is one entry. */
const struct json *layout_entries(const struct json *value, const char *named);

/* What the model answered, where that is kept beside the request: a message, a list, or NULL. */
const struct json *layout_answer(const struct json *entry);

const struct json *layout_system(const struct json *entry);
struct found layout_case(const struct json *entry, const char *named);
struct found layout_outcome(const struct json *entry, const char *named);

enum import_outcome layout_judge(const struct json *outcome, double pass_at);
