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

/* For pattern_find: the text may be any bytes, of which only valid UTF-8 can match. */
struct pattern *pattern_compile_finder(struct span source, struct error *err);

/*
 * Finds the first match that is not empty, from an offset on. Searches share one bound on their
 * work until one starts at 0 again.
 */
enum pattern_result pattern_find(struct pattern *pattern, struct span text, size_t from,
                                 struct span *match);

/* For pattern_find_between. */
struct pattern *pattern_compile_local(struct span source, struct error *err);

/* Sets the one bound that all the searches by pattern_find_between in this text share. */
void pattern_begin(struct pattern *pattern, struct span text);

/*
 * Finds the first match that is not empty and starts from `from` to `last`. It may look at the
 * whole text, which must be valid UTF-8 with a character that starts at `from`.
 */
enum pattern_result pattern_find_between(struct pattern *pattern, struct span text, size_t from,
                                         size_t last, struct span *match);

/* For pattern_search_within: with ECMA-262's `$`, `\u`, `[]` and unset back-references. */
struct pattern *pattern_compile_ecma(struct span source, struct error *err);

/* A search that pays from the caller's steps, and keeps no memory afterwards. */
enum pattern_result pattern_search_within(struct pattern *pattern, struct span text,
                                          uint64_t *steps);

/* The bytes that its compiled forms take. */
size_t pattern_size(const struct pattern *pattern);

/* A few bytes of source can compile to a megabyte, so those who keep many patterns bound them. */
#define PATTERN_BYTES_MAX (256 * MIB)

/* Whether another may be compiled, beside patterns whose sizes come to `taken`. */
bool pattern_afford(size_t taken, struct error *err);

void pattern_free(struct pattern **pattern);
