#include "replay/judge/agreement.h"

#include "common/memory.h"

#include <math.h>

/* Sums of decimals miss a bound that they meet on paper by less than this. */
#define SLACK 1e-9

char *agreement_obstacle(const struct judge *judge)
{
    bool has_low = false, has_high = false, has_kind[QUESTION_KINDS] = { 0 };
    for (size_t i = 0; i < judge->example_count; i++) {
        has_low |= judge->examples[i].label < 0.5;
        has_high |= judge->examples[i].label > 0.5;
        has_kind[judge->examples[i].question.kind] = true;
    }
    if (judge->example_count < EXAMPLES_MIN)
        return string_format("%zu labelled examples are needed, and the evaluation has %zu",
                             EXAMPLES_MIN, judge->example_count);
    if (!has_low || !has_high)
        return string_format("no example has a label %s 0.5", has_low ? "above" : "below");
    for (enum question_kind kind = 0; kind < QUESTION_KINDS; kind++)
        if (judge->used[kind] && !has_kind[kind])
            return string_format("an oracle uses \"%s\", and no example does",
                                 question_kind_name(kind));
    return NULL;
}

double agreement_error(double score, double label)
{
    return (score >= 0 ? score : label < 0.5) - label;
}

struct agreement agreement_measure(const struct judge *judge, const double *scores)
{
    struct agreement result = { .count = judge->example_count };
    double closeness = 0, lean = 0, same_side = 0, high_labels = 0, high_scores = 0;
    for (size_t i = 0; i < result.count; i++) {
        double label = judge->examples[i].label, error = agreement_error(scores[i], label);
        bool is_high = scores[i] < 0 ? label < 0.5 : scores[i] >= 0.5;
        result.unusable += scores[i] < 0;
        closeness += 1 - fabs(error);
        lean += error;
        same_side += is_high == (label >= 0.5);
        high_labels += label >= 0.5;
        high_scores += is_high;
    }
    double n = (double)result.count;
    double chance = (high_labels * high_scores + (n - high_labels) * (n - high_scores)) / (n * n);
    result.agreement = closeness / n;
    result.bias = fabs(lean) < SLACK ? 0 : lean / n;
    result.kappa = (same_side / n - chance) / (1 - chance);

    /* No value from 0 to 1 varies more than a coin with the same mean, so a share's interval holds.
     */
    result.interval.low = wilson_interval((size_t)floor(closeness + SLACK), result.count).low;
    result.interval.high = wilson_interval((size_t)ceil(closeness - SLACK), result.count).high;
    result.agrees = result.agreement >= judge->min_agreement - SLACK;
    result.is_unbiased = fabs(result.bias) <= judge->max_bias + SLACK;
    return result;
}

void agreement_put_members(struct json_writer *writer, const struct agreement *agreement)
{
    json_put_integer(writer, "examples", (int64_t)agreement->count);
    json_put_integer(writer, "unusable", (int64_t)agreement->unusable);
    json_put_decimal(writer, "agreement", agreement->agreement, 3);
    interval_put(writer, "interval", agreement->interval, 3);
    json_put_decimal(writer, "bias", agreement->bias, 3);
    json_put_decimal(writer, "kappa", agreement->kappa, 3);
}
