#include "replay/track/contest.h"

#include "common/memory.h"
#include "replay/order.h"
#include "replay/stats/exact.h"
#include "replay/track/comparison.h"
#include "replay/track/standing.h"

#define TRUTH_ABSENT (TRUTH_PASS + 1)

struct side {
    const struct json *ruleset;
    const struct json **cases; /* In the order of their keys. */
    size_t count;
    size_t probe_count;
};

struct bout {
    const char *rule;
    bool present[2];
    struct share shares[2]; /* Passed, of checked. */
    struct pairs pairs;
    double p;
};

struct contest {
    struct side sides[2];
    bool paired;
    struct list rules;
    struct bout *bouts;
    double *adjusted;
    struct buffer flips;
    struct json_writer flip_writer;
    size_t flip_count;
};

static void contest_free(struct contest *contest)
{
    free(contest->sides[0].cases);
    free(contest->sides[1].cases);
    list_free(&contest->rules);
    free(contest->bouts);
    free(contest->adjusted);
    buffer_free(&contest->flips);
}

static const struct json *key_of(const struct json *one)
{
    const struct json *key = json_member(one, "key");
    return json_is(key, JSON_STRING) ? key : NULL;
}

static int compare_cases(const void *left, const void *right)
{
    const struct json *a = key_of(*(const struct json *const *)left);
    const struct json *b = key_of(*(const struct json *const *)right);
    return a && b ? json_text_compare(a, b) : (a != NULL) - (b != NULL);
}

static struct side read_side(const struct json *standing)
{
    const struct json *cases = json_member(standing, "cases");
    struct side side = { json_member(standing, "ruleset"),
                         memory_new(json_count(cases) + 1, sizeof(void *)), 0,
                         json_count(json_member(standing, "probes")) };
    JSON_EACH (one, cases)
        side.cases[side.count++] = one;
    qsort(side.cases, side.count, sizeof(void *), compare_cases);
    return side;
}

/* They pair where each case has a key of its own, and both sides have the same keys. */
static bool do_pair(const struct side *a, const struct side *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (!key_of(a->cases[i]) || compare_cases(&a->cases[i], &b->cases[i]) != 0
            || (i > 0 && compare_cases(&a->cases[i - 1], &a->cases[i]) == 0))
            return false;
    return a->count == b->count && a->count > 0;
}

static void list_rules(struct list *rules, const struct json *ruleset)
{
    static const char *const sections[][2] = { { "oracles", "" },
                                               { "rules", STANDING_RULE_PREFIX } };

    for (size_t i = 0; i < COUNT(sections); i++) {
        const struct json *section = json_member(ruleset, sections[i][0]);
        JSON_EACH (key, json_is(section, JSON_OBJECT) ? section : NULL) {
            AUTO_FREE char *id = json_copy_text(key);
            AUTO_FREE char *name = string_format("%s%s", sections[i][1], id);
            if (!json_member(json_value_of(key), "off") && rules->count < 3 * EVALUATION_ITEMS_MAX)
                list_unite(rules, name);
        }
    }
}

static bool has_rule(const struct side *side, const char *rule)
{
    if (json_member(json_member(side->ruleset, "oracles"), rule))
        return true;
    const struct json *setting = span_starts_with(span_of(rule), STANDING_RULE_PREFIX)
        ? json_member(json_member(side->ruleset, "rules"), rule + strlen(STANDING_RULE_PREFIX))
        : NULL;
    return setting && !json_member(setting, "off");
}

static bool lists(const struct json *one, const char *key, const char *rule)
{
    JSON_EACH (name, json_member(one, key))
        if (json_text_is(name, rule))
            return true;
    return false;
}

static enum truth truth_of(const struct json *one, const char *rule)
{
    if (lists(one, "failed", rule))
        return TRUTH_FAIL;
    return lists(one, "notChecked", rule) ? TRUTH_NOT_CHECKED : TRUTH_PASS;
}

static void note_flip(struct contest *contest, const char *rule, const struct json *key,
                      const unsigned truths[2])
{
    struct json_writer *writer = &contest->flip_writer;
    if (truths[0] == truths[1] || contest->flip_count++ >= COMPARISON_LISTED_MAX)
        return;
    json_open_object(writer, NULL);
    json_put_string(writer, "rule", rule);
    if (key)
        json_put_value(writer, "case", key);
    for (size_t side = 0; side < 2; side++)
        json_put_string(writer, side ? "after" : "before",
                        truths[side] == TRUTH_ABSENT ? "absent" : truth_name(truths[side]));
    json_close_object(writer);
}

static void pair_cases(struct contest *contest, struct bout *bout)
{
    for (size_t i = 0; i < contest->sides[0].count; i++) {
        unsigned truths[2] = { truth_of(contest->sides[0].cases[i], bout->rule),
                               truth_of(contest->sides[1].cases[i], bout->rule) };
        bool first = truths[0] == TRUTH_PASS;
        bool second = truths[1] == TRUTH_PASS;
        note_flip(contest, bout->rule, key_of(contest->sides[0].cases[i]), truths);
        if (truths[0] == TRUTH_NOT_CHECKED || truths[1] == TRUTH_NOT_CHECKED)
            continue;
        bout->pairs.both += first && second;
        bout->pairs.first_only += first && !second;
        bout->pairs.second_only += !first && second;
        bout->pairs.neither += !first && !second;
    }
}

static struct bout fight(struct contest *contest, const char *rule)
{
    struct bout bout = { .rule = rule, .p = 1 };
    unsigned worst[2] = { TRUTH_ABSENT, TRUTH_ABSENT };
    for (size_t s = 0; s < 2; s++) {
        const struct side *side = &contest->sides[s];
        bout.present[s] = has_rule(side, rule);
        for (size_t i = 0; bout.present[s] && i < side->count; i++) {
            enum truth truth = truth_of(side->cases[i], rule);
            bout.shares[s].successes += truth == TRUTH_PASS;
            bout.shares[s].count += truth != TRUTH_NOT_CHECKED;
            worst[s] = truth < worst[s] ? truth : worst[s];
        }
    }
    if (contest->paired && bout.present[0] && bout.present[1])
        pair_cases(contest, &bout);
    else
        note_flip(contest, rule, NULL, worst);
    bout.p = contest->paired ? mcnemar_p(bout.pairs) : fisher_p(bout.shares[0], bout.shares[1]);
    return bout;
}

static double gain_of(const struct contest *contest, const struct bout *bout)
{
    struct pairs pairs = bout->pairs;
    const struct share *shares = bout->shares;
    size_t count = pairs.both + pairs.first_only + pairs.second_only + pairs.neither;
    if (contest->paired)
        return count ? ((double)pairs.second_only - (double)pairs.first_only) / (double)count : 0;
    if (shares[0].count == 0 || shares[1].count == 0)
        return 0;
    return (double)shares[1].successes / (double)shares[1].count
        - (double)shares[0].successes / (double)shares[0].count;
}

/* A rule that never failed on either side says nothing, and would only dilute the others. */
static bool is_contested(const struct bout *bout)
{
    return bout->shares[0].successes < bout->shares[0].count
        || bout->shares[1].successes < bout->shares[1].count;
}

static void adjust(struct contest *contest)
{
    size_t count = 0;
    contest->adjusted = memory_new(contest->rules.count + 1, sizeof(double));
    for (size_t i = 0; i < contest->rules.count; i++)
        if (is_contested(&contest->bouts[i]))
            contest->adjusted[count++] = contest->bouts[i].p;
    benjamini_hochberg(contest->adjusted, count);
}

static const char *direction_name(int sign)
{
    return sign < 0 ? "worse" : sign > 0 ? "better" : "can't tell yet";
}

static void put_share(struct json_writer *writer, const char *key, struct share share)
{
    json_open_object(writer, key);
    json_put_integer(writer, "passed", (int64_t)share.successes);
    json_put_integer(writer, "checked", (int64_t)share.count);
    json_close_object(writer);
}

/* Gives -1 for worse, 1 for better, and otherwise 0. */
static int put_bout(struct json_writer *writer, const struct contest *contest,
                    const struct bout *bout, double adjusted)
{
    double gain = gain_of(contest, bout);
    struct interval interval = contest->paired
        ? newcombe_paired_interval(bout->pairs)
        : newcombe_interval(bout->shares[0], bout->shares[1]);
    int sign = adjusted < SIGNIFICANCE ? ORDER(gain, 0) : 0;
    if (sign > 0 && bout->shares[1].count < bout->shares[0].count)
        sign = 0;
    json_open_object(writer, NULL);
    json_put_string(writer, "rule", bout->rule);
    put_share(writer, "before", bout->shares[0]);
    put_share(writer, "after", bout->shares[1]);
    json_put_decimal(writer, "difference", gain, 3);
    interval_put(writer, "interval", interval, 3);
    json_put_decimal(writer, "p", bout->p, 6);
    json_put_decimal(writer, "adjustedP", adjusted, 6);
    json_put_string(writer, "direction", direction_name(sign));
    json_close_object(writer);
    return sign;
}

static void note_regression(struct list *regressions, const struct contest *contest,
                            const struct bout *bout, int sign)
{
    const struct share *shares = bout->shares;
    bool held = shares[0].count > 0 && shares[0].successes == shares[0].count;
    bool was_whole = shares[0].count == contest->sides[0].count;
    if (held && shares[1].successes < shares[1].count)
        list_take(regressions, string_format("%s always passed, and now fails", bout->rule));
    else if (sign < 0)
        list_take(regressions, string_format("%s passes less often", bout->rule));
    else if (shares[0].count > 0 && shares[1].count == 0)
        list_take(regressions, string_format("%s is no longer checked", bout->rule));
    else if (held && was_whole && shares[1].count < contest->sides[1].count)
        list_take(regressions, string_format("%s is no longer checked in every case", bout->rule));
}

static void put_bouts(struct json_writer *writer, const struct contest *contest,
                      struct list *regressions)
{
    size_t contested = 0;
    bool fewer = contest->sides[1].probe_count < contest->sides[0].probe_count;
    bool better = false;
    bool worse = false;
    json_open_array(writer, "rules");
    for (size_t i = 0; i < contest->rules.count; i++) {
        const struct bout *bout = &contest->bouts[i];
        int sign = is_contested(bout)
            ? put_bout(writer, contest, bout, contest->adjusted[contested++])
            : 0;
        note_regression(regressions, contest, bout, sign);
        fewer |= bout->shares[1].count < bout->shares[0].count;
        better |= sign > 0;
        worse |= sign < 0;
    }
    json_close_array(writer);
    json_put_boolean(writer, "fewerChecked", fewer);
    json_put_string(writer, "direction",
                    direction_name(worse ? -1 : better && !fewer && regressions->count == 0));
}

void contest_put(struct json_writer *writer, const struct json *before, const struct json *after,
                 struct list *regressions)
{
    AUTO(contest_free)
    struct contest contest = { .sides = { read_side(before), read_side(after) } };
    contest.flip_writer.out = &contest.flips;
    contest.paired = do_pair(&contest.sides[0], &contest.sides[1]);
    list_rules(&contest.rules, contest.sides[0].ruleset);
    list_rules(&contest.rules, contest.sides[1].ruleset);
    contest.bouts = memory_new(contest.rules.count + 1, sizeof(struct bout));
    for (size_t i = 0; i < contest.rules.count; i++)
        contest.bouts[i] = fight(&contest, contest.rules.items[i]);
    adjust(&contest);

    json_put_string(writer, "test", contest.paired ? "mcnemar" : "fisher");
    json_open_object(writer, "cases");
    json_put_integer(writer, "before", (int64_t)contest.sides[0].count);
    json_put_integer(writer, "after", (int64_t)contest.sides[1].count);
    json_close_object(writer);
    put_bouts(writer, &contest, regressions);
    json_open_array(writer, "flipped");
    if (contest.flips.size > 0)
        json_put_source(writer, NULL, buffer_span(&contest.flips));
    json_close_array(writer);
    json_put_integer(writer, "flippedCount", (int64_t)contest.flip_count);
}
