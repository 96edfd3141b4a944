/* Files for `select`, and what it makes of them. In JSON, ' stands for ". */
#pragma once

#include "common/json/value.h"
#include "replay/command/commands.h"
#include "tests/unit/support/sample.h"

#define CASES test_path("cases")
#define OUTPUTS test_path("outputs")
#define TOOLS test_path("tools")

/* Empties the cases and the outputs, and writes the tools list_issues and search_issues. */
void choosing_start(void);

/* Appends a line to one of the three files. */
PRINTF_LIKE(2) void choosing_add(const char *path, const char *format, ...);

/* Adds cases PREFIX0 and so on. The model m answers each with `calls`, unless that is NULL. */
void choosing_add_cases(const char *prefix, int count, const char *expect, const char *calls);

/* Scores the three files, saves the result at test_path(name), and gives it as JSON text. */
const char *choosing_score(const char *name);

/* The text of the value at a JSON Pointer in the first line, valid until the next call. */
const char *choosing_at(const char *json, const char *pointer);

#define assert_at(json, pointer, expected)                                                         \
    assert_span_is(span_of(choosing_at(json, pointer)), sample_json(expected))
