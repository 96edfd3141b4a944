/* Histories, and the trends in them. */
#include "replay/command/commands.h"
#include "replay/track/drift.h"
#include "tests/unit/support/sample.h"

#include <math.h>
#include <sys/stat.h>

#define RUNS 20
#define HISTORIES 400

static double noise(double deviation)
{
    double u = ((double)test_random(1000000) + 0.5) / 1e6;
    double v = (double)test_random(1000000) / 1e6;
    return deviation * sqrt(-2 * log(u)) * cos(2 * M_PI * v);
}

/* Frees the entries. */
static bool is_drifting(struct document *entries, size_t count)
{
    AUTO(document_free) struct document drift = { 0 };
    struct json_writer writer = document_begin(&drift);
    drift_put(&writer, &(struct history){ .entries = entries, .count = count },
              DRIFT_EFFECTS_USUAL);
    for (size_t i = 0; i < count; i++)
        document_free(&entries[i]);
    return json_text_is(json_member(document_parse(&drift), "state"), "drifting");
}

/* The suite falls by `drop`, beside three oracles and a latency that only waver. */
static bool drifts(double drop)
{
    struct document entries[RUNS] = { 0 };
    for (size_t i = 0; i < RUNS; i++) {
        buffer_format(&entries[i].text, "{\"score\":%f,\"latencyMs\":%f,\"oracles\":{",
                      0.9 - drop * (double)i / (RUNS - 1) + noise(0.02), 100 + noise(10));
        for (int oracle = 0; oracle < 3; oracle++)
            buffer_format(&entries[i].text, "\"o%d\":{\"passRate\":%f}%s", oracle,
                          0.9 + noise(0.02), oracle < 2 ? "," : "}}");
        ck_assert(document_parse(&entries[i]));
    }
    return is_drifting(entries, RUNS);
}

static size_t count_drifting(double drop)
{
    size_t count = 0;
    for (size_t i = 0; i < HISTORIES; i++)
        count += drifts(drop);
    return count;
}

TEST(a_flat_history_seldom_raises_an_alarm)
{
    ck_assert_uint_le(count_drifting(0), HISTORIES * 5 / 100);
}

TEST(a_slow_drop_is_nearly_always_found)
{
    ck_assert_uint_ge(count_drifting(0.10), HISTORIES * 90 / 100);
    ck_assert_uint_le(count_drifting(-0.10), HISTORIES * 5 / 100);
}

/* The oracle "slow" takes 10% longer each day. The latest day comes first, and one comes twice. */
static const char *write_days(int days, const char *start)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_append_string(&text, start);
    for (int day = days; day >= 0; day--)
        buffer_format(
            &text,
            "{\"time\":\"2026-10-%02d\",\"run\":\"r\",\"passRate\":1,\"oracles\":{\"slow\":"
            "{\"latencyMs\":%d}}}\r\n",
            day ? day : 1, 100 + 10 * (day ? day : 1));
    return test_file("history.jsonl", buffer_span(&text));
}

TEST(a_history_is_read_as_a_merge_or_an_editor_leaves_it)
{
    const char *path = write_days(10, "\xEF\xBB\xBF\r\n<<<<<<< HEAD\n");
    const char *text = sample_run(&drift_command, EXIT_GATE_FAILED, path, NULL);
    assert_contains(text, "drifting  slow              latencyMs  ▁▂▃▃▄▅▆▆▇█  110 to 200; by +90");
    assert_contains(text, "no entry: 1.\nDRIFTING over the last 10 runs");
    assert_contains(sample_run(&drift_command, 0, path, "--min-slowdown", "1", NULL), "Stable");
}

TEST(a_history_in_another_form_is_read_or_refused)
{
    const char *path = test_file("cr.jsonl", span_of("{\"passRate\":1}\r{\"passRate\":1}\r"));
    assert_contains(sample_run(&drift_command, 0, path, NULL), "there are 2");
    path = test_file("quoted.jsonl", span_of("{\"passRate\":\"1\"}\n"));
    assert_contains(sample_run(&drift_command, EXIT_INVALID, path, NULL), "is an entry");
}

TEST(too_few_runs_are_not_called_stable)
{
    const char *path = write_days(7, "");
    assert_contains(sample_run(&drift_command, 0, path, NULL), "needs 8, and there are 7");
    assert_contains(sample_run(&drift_command, 1, path, "--strict", "--json", NULL),
                    "too-few-runs");
    sample_run(&drift_command, EXIT_INVALID, test_file("junk.jsonl", span_of("junk")), NULL);
}

/* The pass rate of three trials, whose chance of passing changes evenly over 40 runs. */
static size_t count_coarse_drifting(size_t start_percent, size_t end_percent)
{
    size_t count = 0;
    for (size_t history = 0; history < HISTORIES; history++) {
        struct document entries[40] = { 0 };
        for (size_t run = 0; run < COUNT(entries); run++) {
            size_t percent = start_percent - (start_percent - end_percent) * run / 39;
            int passed = 0;
            for (int trial = 0; trial < 3; trial++)
                passed += test_random(100) < percent;
            buffer_format(&entries[run].text, "{\"passRate\":%.4f}", passed / 3.0);
            document_parse(&entries[run]);
        }
        count += is_drifting(entries, COUNT(entries));
    }
    return count;
}

TEST(ties_do_not_hide_the_fall_of_a_rate_over_few_trials)
{
    ck_assert_uint_ge(count_coarse_drifting(100, 60), HISTORIES * 85 / 100);
    ck_assert_uint_le(count_coarse_drifting(80, 80), HISTORIES * 5 / 100);
}

TEST(an_effect_that_no_rate_could_have_is_refused)
{
    const char *path = write_days(10, "");
    assert_contains(sample_run(&drift_command, EXIT_USAGE, path, "--min-effect", "5", NULL), "5");
}

TEST(a_strangers_history_is_neither_waited_for_nor_endless)
{
    ck_assert(mkfifo(test_path("history.jsonl"), 0600) == 0);
    assert_contains(sample_run(&drift_command, EXIT_INVALID, test_path(""), NULL), "no plain file");

    AUTO(buffer_free) struct buffer text = { 0 };
    for (size_t i = 0; i <= 1000000; i++)
        buffer_append_string(&text, "{}\n");
    const char *path = test_file("long.jsonl", buffer_span(&text));
    assert_contains(sample_run(&drift_command, EXIT_INVALID, path, NULL),
                    "more than 1000000 lines");
}
