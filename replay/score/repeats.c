#include "replay/score/repeats.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "common/text.h"
#include "replay/member.h"

struct attempt {
    const struct json *key;
    bool passed;
};

struct repeats {
    struct attempt *attempts;
    size_t count;
    size_t recorded;  /* Attempts that their own outcome decided; the oracles decided the rest. */
    size_t undecided; /* No oracle failed, but one was not checked. They count as no pass. */
    size_t left_out;

    size_t cases;
    double sums[REPEATS_K_MAX + 1];
    size_t reached[REPEATS_K_MAX + 1]; /* The cases that have at least k attempts. */
};

double repeats_chance(size_t passes, size_t attempts, size_t k)
{
    double chance = passes >= k;
    for (size_t i = 0; i < k && passes >= k; i++)
        chance *= (double)(passes - i) / (double)(attempts - i);
    return chance;
}

static bool oracles_pass(struct repeats *repeats, const struct json *sheet)
{
    bool failed = false, open = !json_is_true(json_member(sheet, "closed"));
    JSON_EACH (check, json_member(sheet, "checks")) {
        const struct json *state = json_member(check, "state");
        failed |= json_text_is(state, truth_name(TRUTH_FAIL));
        open |= !json_text_is(state, truth_name(TRUTH_PASS));
    }
    repeats->undecided += open && !failed;
    return !open;
}

/* An import that was cut short is made again, so what is left of it is no attempt. */
static void add_sheet(struct repeats *repeats, const struct json *sheet)
{
    const struct json *key = json_member(sheet, "case");
    const struct json *outcome = json_member(sheet, "passed");
    bool is_recorded = json_is(outcome, JSON_BOOLEAN);
    bool is_judged = is_recorded ? json_is_true(json_member(sheet, "closed"))
                                 : json_first(json_member(sheet, "checks")) != NULL;
    if (!json_is(key, JSON_STRING) || !is_judged) {
        repeats->left_out++;
        return;
    }
    repeats->recorded += is_recorded;
    bool passed = is_recorded ? json_is_true(outcome) : oracles_pass(repeats, sheet);
    *ARRAY_PUSH(repeats->attempts, repeats->count) = (struct attempt){ key, passed };
}

static int compare_attempts(const void *a, const void *b)
{
    return json_text_compare(((const struct attempt *)a)->key, ((const struct attempt *)b)->key);
}

static void add_case(struct repeats *repeats, size_t passes, size_t attempts)
{
    repeats->cases++;
    for (size_t k = 1; k <= size_min(attempts, REPEATS_K_MAX); k++) {
        repeats->sums[k] += repeats_chance(passes, attempts, k);
        repeats->reached[k]++;
    }
}

static void group_by_case(struct repeats *repeats)
{
    if (repeats->count > 0)
        qsort(repeats->attempts, repeats->count, sizeof(struct attempt), compare_attempts);
    size_t passes = 0, first = 0;
    for (size_t i = 0; i < repeats->count; i++) {
        const struct attempt *attempt = &repeats->attempts[i];
        passes += attempt->passed;
        if (i + 1 < repeats->count && compare_attempts(attempt, attempt + 1) == 0)
            continue;
        add_case(repeats, passes, i + 1 - first);
        passes = 0;
        first = i + 1;
    }
}

static void put_figures(struct json_writer *writer, const struct repeats *repeats)
{
    json_open_object(writer, "passK");
    json_put_integer(writer, "cases", (int64_t)repeats->cases);
    json_put_integer(writer, "attempts", (int64_t)repeats->count);
    json_put_integer(writer, "byOutcome", (int64_t)repeats->recorded);
    json_put_integer(writer, "byOracles", (int64_t)(repeats->count - repeats->recorded));
    json_put_integer(writer, "undecided", (int64_t)repeats->undecided);
    json_put_integer(writer, "leftOut", (int64_t)repeats->left_out);
    json_open_array(writer, "values");
    for (size_t k = 1; k <= REPEATS_K_MAX && repeats->reached[k] > 0; k++) {
        json_open_object(writer, NULL);
        json_put_integer(writer, "k", (int64_t)k);
        json_put_decimal(writer, "value", repeats->sums[k] / (double)repeats->reached[k], 6);
        json_put_integer(writer, "cases", (int64_t)repeats->reached[k]);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_close_object(writer);
}

void repeats_put(struct json_writer *writer, const struct card *cards, size_t count)
{
    struct repeats repeats = { 0 };
    for (size_t i = 0; i < count; i++) {
        repeats.left_out += cards[i].problem != NULL;
        JSON_EACH (sheet, cards[i].problem ? NULL : json_member(cards[i].document.root, "sheets"))
            if (sheet_is_clean(sheet))
                add_sheet(&repeats, sheet);
    }
    group_by_case(&repeats);
    if (repeats.count > repeats.cases || repeats.recorded > 0)
        put_figures(writer, &repeats);
    else
        json_put_null(writer, "passK");
    free(repeats.attempts);
}

static size_t count_of(const struct json *object, const char *name)
{
    int64_t count = 0;
    return json_to_integer(json_member(object, name), &count) && count > 0 ? (size_t)count : 0;
}

void repeats_append(struct buffer *out, const struct json *figures)
{
    static const char *const notes[][2] = {
        { "byOutcome", "by their recorded outcome" },
        { "byOracles", "by the oracles" },
        { "undecided", "not checked in full, so no pass" },
        { "leftOut", "more left out, without a case or a result" },
    };
    if (!json_is(figures, JSON_OBJECT))
        return;
    size_t cases = count_of(figures, "cases"), attempts = count_of(figures, "attempts");
    buffer_format(out, "%zu attempt%s at %zu case%s", attempts, text_plural(attempts), cases,
                  text_plural(cases));
    for (size_t i = 0; i < COUNT(notes); i++)
        if (count_of(figures, notes[i][0]) > 0)
            buffer_format(out, "; %zu %s", count_of(figures, notes[i][0]), notes[i][1]);
    JSON_EACH (row, json_member(figures, "values")) {
        buffer_format(out, "\n  pass^%-3zu%.3f", count_of(row, "k"), member_number(row, "value"));
        if (count_of(row, "cases") < cases)
            buffer_format(out, "  (only %zu of the cases)", count_of(row, "cases"));
    }
    buffer_append_byte(out, '\n');
}
