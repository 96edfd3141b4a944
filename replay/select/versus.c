#include "replay/select/versus.h"

#include "replay/select/outputs.h"
#include "replay/select/pairing.h"

struct match {
    const struct json *names[PAIRING_SIDES];
    struct pairing pairing;
};

struct matches {
    struct match items[OUTPUTS_MODELS_MAX];
    double p[OUTPUTS_MODELS_MAX];
    size_t count;
};

enum movement {
    MOVEMENT_NONE,
    MOVEMENT_DROP,
    MOVEMENT_TOLERATED,
    MOVEMENT_GAIN,
    MOVEMENT_UNCHECKED,
};

/* One figure of one tool. */
struct gauge {
    const char *key;
    struct ratio sides[PAIRING_SIDES];
    bool is_fault;
    bool is_due; /* There were calls afterwards that it could have been taken from. */
};

#define READING_COUNT (2 + TRAIT_UNPARSABLE)

static void matches_free(struct matches *matches)
{
    for (size_t i = 0; i < matches->count; i++)
        pairing_free(&matches->items[i].pairing);
}

static struct gauge read_figure(const struct pairing *pairing, size_t label, size_t index)
{
    const struct figures *was = &pairing->by_label[PAIRING_BEFORE][label];
    const struct figures *is = &pairing->by_label[PAIRING_AFTER][label];
    if (index == 0)
        return (struct gauge){ "precision",
                               .sides = { figures_precision(was), figures_precision(is) } };
    if (index == 1)
        return (struct gauge){ "recall", .sides = { figures_recall(was), figures_recall(is) } };
    size_t trait = index - 2;
    return (struct gauge){ trait_table[trait].key,
                           { was->traits[trait], is->traits[trait] },
                           trait_table[trait].is_fault,
                           is->traits[TRAIT_UNPARSABLE].whole > 0 };
}

/* A tool that is never chosen any more has no precision, but its recall has dropped. */
static enum movement movement_of(const struct gauge *reading, double max_drop)
{
    struct ratio was = reading->sides[PAIRING_BEFORE], is = reading->sides[PAIRING_AFTER];
    if (was.whole == 0 || is.whole == 0)
        return was.whole > 0 && reading->is_due ? MOVEMENT_UNCHECKED : MOVEMENT_NONE;
    double drop = (ratio_value(was) - ratio_value(is)) * (reading->is_fault ? -1 : 1);
    if (drop > FIGURES_NOISE)
        return drop > max_drop + FIGURES_NOISE ? MOVEMENT_DROP : MOVEMENT_TOLERATED;
    return drop < -FIGURES_NOISE ? MOVEMENT_GAIN : MOVEMENT_NONE;
}

static void put_sides(struct json_writer *writer, const struct ratio *sides)
{
    static const char *const keys[] = { "before", "after" };
    for (size_t i = 0; i < PAIRING_SIDES; i++) {
        if (sides[i].whole > 0)
            figures_put(writer, keys[i], ratio_value(sides[i]));
        else
            json_put_null(writer, keys[i]);
    }
}

/* Gives whether there were any. */
static bool put_movements(struct json_writer *writer, const char *key,
                          const struct pairing *pairing, enum movement wanted, double max_drop)
{
    bool any = false;
    json_open_array(writer, key);
    for (size_t i = 0; i < pairing->labels.names.count * READING_COUNT; i++) {
        struct gauge reading = read_figure(pairing, i / READING_COUNT, i % READING_COUNT);
        if (movement_of(&reading, max_drop) != wanted)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "tool", pairing->labels.names.items[i / READING_COUNT]);
        json_put_string(writer, "figure", reading.key);
        put_sides(writer, reading.sides);
        figures_put(writer, "cases", reading.sides[PAIRING_AFTER].whole);
        json_close_object(writer);
        any = true;
    }
    json_close_array(writer);
    return any;
}

/* Gives whether it is shown to be worse. */
static bool put_accuracy(struct json_writer *writer, const struct pairing *pairing, double p)
{
    struct ratio sides[] = { figures_recall(&pairing->all[PAIRING_BEFORE]),
                             figures_recall(&pairing->all[PAIRING_AFTER]) };
    bool fell = pairing->pairs.first_only > pairing->pairs.second_only;
    json_open_object(writer, "accuracy");
    put_sides(writer, sides);
    if (pairing->has_fractions || sides[0].whole == 0) {
        json_put_null(writer, "interval");
    } else {
        struct interval interval = newcombe_paired_interval(pairing->pairs);
        json_open_array(writer, "interval");
        figures_put(writer, NULL, interval.low);
        figures_put(writer, NULL, interval.high);
        json_close_array(writer);
    }
    figures_put(writer, "p", p);
    json_put_string(writer, "effect",
                    p >= SIGNIFICANCE ? "can't tell yet" : (fell ? "worse" : "better"));
    json_close_object(writer);
    return p < SIGNIFICANCE && fell;
}

static void put_cases(struct json_writer *writer, const struct pairing *pairing)
{
    static const char *const keys[PAIRING_LISTS] = { "gained", "lost",    "changed",   "trimmed",
                                                     "added",  "removed", "unanswered" };
    figures_put(writer, "paired", pairing->all[PAIRING_AFTER].expected);
    for (size_t i = 0; i < PAIRING_LISTS; i++)
        json_put_list(writer, keys[i], &pairing->ids[i]);
    json_open_object(writer, "renamed");
    for (size_t i = 0; i < pairing->new_names.count; i++) {
        json_put_key(writer, span_of(pairing->old_names.names.items[i]));
        json_put_string(writer, NULL, pairing->new_names.items[i]);
    }
    json_close_object(writer);
}

struct ruling_so_far {
    double max_drop;
    bool regression;
    bool complete;
};

static void put_match(struct json_writer *writer, const struct match *match, double p,
                      struct ruling_so_far *gate)
{
    const struct pairing *pairing = &match->pairing;
    double most = gate->max_drop;
    json_open_object(writer, NULL);
    json_put_value(writer, "before", match->names[PAIRING_BEFORE]);
    json_put_value(writer, "after", match->names[PAIRING_AFTER]);
    gate->regression |= put_accuracy(writer, pairing, p);
    gate->regression |= put_movements(writer, "drops", pairing, MOVEMENT_DROP, most);
    put_movements(writer, "tolerated", pairing, MOVEMENT_TOLERATED, most);
    put_movements(writer, "gains", pairing, MOVEMENT_GAIN, most);
    gate->complete &= !put_movements(writer, "unchecked", pairing, MOVEMENT_UNCHECKED, most);
    gate->complete &=
        pairing->ids[PAIRING_UNANSWERED].count == 0 && pairing->all[PAIRING_AFTER].expected > 0;
    put_cases(writer, pairing);
    json_close_object(writer);
}

/* The name of the model that this one is compared with, or NULL. Two lone ones need not agree. */
static const struct json *partner_of(const struct json *name, const struct json *own,
                                     const struct json *others)
{
    if (json_count(own) == 1 && json_count(others) == 1)
        return json_first(others);
    JSON_EACH (other, others)
        if (json_text_compare(name, other) == 0)
            return other;
    return NULL;
}

/* Gives whether there were any. */
static bool put_unmatched(struct json_writer *writer, const char *key, const struct json *own,
                          const struct json *others)
{
    bool any = false;
    json_open_array(writer, key);
    JSON_EACH (name, own) {
        if (partner_of(name, own, others))
            continue;
        json_put_value(writer, NULL, name);
        any = true;
    }
    json_close_array(writer);
    return any;
}

/* McNemar's test is the sign test on the cases that moved, so it serves for shares as well. */
static bool match_models(struct matches *matches, const struct json *before,
                         const struct json *after)
{
    JSON_EACH (name, before) {
        const struct json *partner = partner_of(name, before, after);
        if (!partner)
            continue;
        if (matches->count == OUTPUTS_MODELS_MAX)
            return false;
        struct match *match = &matches->items[matches->count++];
        *match = (struct match){ .names = { name, partner } };
        if (!pairing_make(&match->pairing, json_member(json_value_of(name), "choices"),
                          json_member(json_value_of(partner), "choices")))
            return false;
        matches->p[matches->count - 1] = mcnemar_p(match->pairing.pairs);
    }
    holm(matches->p, matches->count);
    return true;
}

bool versus_make(struct document *versus, const struct json *before, const struct json *after,
                 double max_drop, struct error *err)
{
    AUTO(matches_free) struct matches matches = { 0 };
    before = json_member(before, "models");
    after = json_member(after, "models");
    if (!match_models(&matches, before, after)) {
        error_store(err, ERROR_INVALID, "a result's \"choices\" are not as `select` wrote them");
        return error_advise(err, "Score its outputs again.");
    }
    struct ruling_so_far gate = { max_drop, .complete = matches.count > 0 };
    struct json_writer writer = document_begin(versus);
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", 1);
    json_put_string(&writer, "kind", "tool-selection-comparison");
    figures_put(&writer, "maxDrop", max_drop);
    json_open_array(&writer, "models");
    for (size_t i = 0; i < matches.count; i++)
        put_match(&writer, &matches.items[i], matches.p[i], &gate);
    json_close_array(&writer);
    gate.complete &= !put_unmatched(&writer, "onlyBefore", before, after);
    put_unmatched(&writer, "onlyAfter", after, before);
    json_put_boolean(&writer, "regression", gate.regression);
    json_put_boolean(&writer, "complete", gate.complete);
    json_close_object(&writer);
    return document_parse(versus) || error_set(err, ERROR_INVALID, "the comparison is too large");
}
