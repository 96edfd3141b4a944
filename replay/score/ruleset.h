/* A ruleset: all that decides a verdict and nothing else, in one spelling. Its hash names a score.
 */
#pragma once

#include "common/json/document.h"
#include "replay/score/scoring.h"

void ruleset_make(struct document *ruleset, const struct scoring *scoring);

static inline struct digest ruleset_hash(const struct document *ruleset)
{
    return digest_of(buffer_span(&ruleset->text));
}

/* What it says of the judge and its stamp; NULL where no oracle is judged. */
static inline const struct json *ruleset_judge(const struct document *ruleset)
{
    return json_member(json_member(ruleset->root, "settings"), "judge");
}

/* Adds the name of each oracle, rule and setting that differs between two, in order. */
void ruleset_list_changes(const struct json *before, const struct json *after, struct list *names);
