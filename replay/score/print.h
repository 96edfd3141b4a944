/* A score on its way to stdout. */
#pragma once

#include "replay/score/score.h"

void score_print_text(const struct score *score);

/* The members of what --json prints. */
void score_put_members(struct json_writer *writer, const struct score *score);

/* These append lines for people. `item` is a check, a finding, a probe or a gap of a card's. */
void score_append_check(struct buffer *out, const struct score *score, const struct json *item);
void score_append_finding(struct buffer *out, const struct json *item);
void score_append_probe(struct buffer *out, const struct json *item);
void score_append_gap(struct buffer *out, const struct json *item);

/* The last lines: where it is kept, which rules changed, and the verdict. */
void score_append_verdict(struct buffer *out, const struct score *score);
