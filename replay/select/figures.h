/*
 * The arithmetic of tool selection. Each case weighs 1, shared equally among its answers, so
 * repeats sharpen a case's figure and never pass for more cases.
 */
#pragma once

#include "common/json/writer.h"
#include "replay/select/roster.h"

/* A label is a class of the confusion matrix: one of these, or a tool. */
enum {
    LABEL_NO_CALL,
    LABEL_UNKNOWN_TOOL,
    LABEL_FIRST_TOOL,
};

/* Adds those first labels to an empty roster. */
void labels_start(struct roster *labels);

/* What can be so of the arguments of a call to the right tool. */
enum trait {
    TRAIT_HALLUCINATED,
    TRAIT_ALL_EXPECTED,
    TRAIT_ALL_REQUIRED,
    TRAIT_EXACT_VALUES,
    TRAIT_UNPARSABLE,
    TRAIT_COUNT,
};

extern const struct trait_row {
    const char *key;
    const char *title;
    bool is_fault;
} trait_table[TRAIT_COUNT];

/* One answer, graded. */
struct pick {
    size_t label;
    bool checked[TRAIT_COUNT];
    bool holds[TRAIT_COUNT];
    struct list invented; /* Names of arguments; or of the tool, where that is unknown. */
};

struct ratio {
    double part;
    double whole;
};

/* In cases. A zeroed one is empty. */
struct figures {
    double expected;
    double chosen;
    double right;
    struct ratio traits[TRAIT_COUNT];
};

/* Adds one case to the figures of each label, and to `all`. Gives its share of right answers. */
double figures_add(struct figures *by_label, struct figures *all, size_t expected,
                   const struct pick *picks, size_t count);

/* A share of nothing is 0, as in scikit-learn. */
static inline double ratio_value(struct ratio ratio)
{
    return ratio.whole > 0 ? ratio.part / ratio.whole : 0;
}

static inline struct ratio figures_precision(const struct figures *figures)
{
    return (struct ratio){ figures->right, figures->chosen };
}

static inline struct ratio figures_recall(const struct figures *figures)
{
    return (struct ratio){ figures->right, figures->expected };
}

static inline struct ratio figures_f1(const struct figures *figures)
{
    return (struct ratio){ 2 * figures->right, figures->expected + figures->chosen };
}

/* Sums of thirds are off by less than this. */
#define FIGURES_NOISE 1e-9

/* Writes a number without that noise, and a whole one without a point. */
void figures_put(struct json_writer *writer, const char *key, double value);
