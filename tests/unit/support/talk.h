/* Assertions about a bench, for tests that name theirs `bench`. Messages are sketches. */
#pragma once

#include "common/memory.h"
#include "tests/unit/support/bench.h"
#include "tests/unit/support/test.h"

#define CLIENT SIDE_CLIENT
#define SERVER SIDE_SERVER

#define BENCH(policy)                                                                              \
    AUTO(bench_close) struct bench bench;                                                          \
    ck_assert(bench_open(&bench, policy))

#define say(from, sketch) bench_say(&bench, from, sketch)
#define assert_silent(side) ck_assert_str_eq(bench_next(&bench, side), "")

#define assert_hears(side, sketch)                                                                 \
    do {                                                                                           \
        AUTO_FREE char *expected = bench_line(sketch);                                             \
        assert_span_is(span_of(bench_next(&bench, side)), expected);                               \
    } while (0)

#define assert_hears_part(side, sketch)                                                            \
    do {                                                                                           \
        AUTO_FREE char *expected = bench_line(sketch);                                             \
        assert_contains(bench_next(&bench, side), expected);                                       \
    } while (0)

#define assert_passes(from, sketch)                                                                \
    do {                                                                                           \
        say(from, sketch);                                                                         \
        assert_hears(side_opposite(from), sketch);                                                 \
    } while (0)

/* The other side gets nothing, and the sender an error with this reason. */
#define assert_refused(from, sketch, reason)                                                       \
    do {                                                                                           \
        say(from, sketch);                                                                         \
        assert_silent(side_opposite(from));                                                        \
        assert_hears_part(from, "reason':'" reason "'");                                           \
    } while (0)

#define assert_dropped(from, sketch, why)                                                          \
    do {                                                                                           \
        say(from, sketch);                                                                         \
        assert_silent(CLIENT);                                                                     \
        assert_silent(SERVER);                                                                     \
        ck_assert_int_eq(bench.last.action, ACTION_DROPPED);                                       \
        assert_span_is(span_of(reasons[bench.last.reason].name), why);                             \
    } while (0)

#define CALL(id, tool) "{'id':" #id ",'method':'tools/call','params':{'name':'" tool "'}}"
#define DONE(id) "{'id':" #id ",'result':{}}"
