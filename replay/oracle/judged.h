/* `rubric` and `grounded`, the operators that need a judge; and the evaluation's keys for one. */
#pragma once

#include "replay/judge/judge.h"
#include "replay/oracle/check.h"

struct evaluation;

/* What the judged checks of one oracle came to. Set `judge`, and zero the rest. */
struct hearing {
    struct judge *judge; /* NULL to ask nobody: then every judged check is not checked. */

    uint64_t reading; /* Without a judge: a hash of all that it would have read; or 0. */
    double score_sum;
    size_t score_count;
    const struct opinion *lowest;
};

/* judged.c */
void operand_read_judged(struct check *check, const struct scope *scope);
struct judgement judge_judged(const struct check *check, const struct scene *scene);

/* The parts of a judged check's question that are written in the evaluation. */
struct question judged_literals(const struct check *check);

/* Whether a value can be a rubric's scale. If not, there is a defect. */
bool judged_check_scale(struct config *config, const struct json *scale);

/* A number from `least` to `most`; `usual` where it is absent or, with a defect, something else. */
double judged_read_share(struct config *config, const struct json *object, const char *key,
                         double usual, double least, double most);

/* judging.c: reads "judge" and "calibration", once the oracles are read. */
void judging_read(struct evaluation *evaluation);
