/* Regular expressions over a stranger's text: PCRE2, with a bound on the work of each search. */
#pragma once

#include "common/error.h"
#include "common/span.h"

struct pattern;

enum pattern_result {
    PATTERN_ABSENT,
    PATTERN_FOUND,
    PATTERN_GAVE_UP,
};

/* NULL, with the cause and its offset in `err`, where the source is no pattern. */
struct pattern *pattern_compile(struct span source, struct error *err);

/* Looks for a match anywhere in the text. */
enum pattern_result pattern_search(struct pattern *pattern, struct span text);

void pattern_free(struct pattern **pattern);
