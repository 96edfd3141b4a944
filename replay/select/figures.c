#include "replay/select/figures.h"

#include <stdio.h>

const struct trait_row trait_table[TRAIT_COUNT] = {
    [TRAIT_HALLUCINATED] = { "hallucinated", "invented", true },
    [TRAIT_ALL_EXPECTED] = { "allExpected", "all expected", false },
    [TRAIT_ALL_REQUIRED] = { "allRequired", "all required", false },
    [TRAIT_EXACT_VALUES] = { "exactValues", "exact values", false },
    [TRAIT_UNPARSABLE] = { "unparsable", "unparsable", true },
};

void labels_start(struct roster *labels)
{
    roster_add(labels, span_of("no call"));
    roster_add(labels, span_of("unknown tool"));
}

static void add_right(struct figures *figures, const struct pick *pick, double weight)
{
    figures->right += weight;
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        figures->traits[i].whole += pick->checked[i] ? weight : 0;
        figures->traits[i].part += pick->checked[i] && pick->holds[i] ? weight : 0;
    }
}

double figures_add(struct figures *by_label, struct figures *all, size_t expected,
                   const struct pick *picks, size_t count)
{
    if (count == 0)
        return 0;
    double weight = 1 / (double)count;
    size_t right = 0;
    by_label[expected].expected++;
    all->expected++;
    all->chosen++;
    for (const struct pick *pick = picks; pick < picks + count; pick++) {
        by_label[pick->label].chosen += weight;
        if (pick->label != expected)
            continue;
        add_right(&by_label[expected], pick, weight);
        add_right(all, pick, weight);
        right++;
    }
    return (double)right / (double)count;
}

void figures_put(struct json_writer *writer, const char *key, double value)
{
    char text[32];
    snprintf(text, sizeof(text), "%.10g", value);
    json_put_source(writer, key, span_of(text));
}
