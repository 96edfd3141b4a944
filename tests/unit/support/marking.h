/* Oracles, written with ' for ", against the sample trace at test_path("t"). */
#pragma once

#include "replay/oracle/evaluation.h"

#define PASS TRUTH_PASS
#define FAIL TRUTH_FAIL
#define OPEN TRUTH_NOT_CHECKED

/* The header's members for a trace that lacks nothing that the rules need. */
#define FULLY_TRACED                                                                               \
    "'evidence':['messages','stderr','opens','execs','tree-changes','connects','sends',"           \
    "'refusals','net','workspace-changes']"

struct example {
    const char *oracle; /* Its members, but for the id. */
    enum truth truth;
};

/* Writes evaluation.json, and returns its path. */
const char *marking_write(const char *text);

void marking_load(struct evaluation *evaluation, const char *text);

/* Each must come out the same from a stream as from a transcript that keeps all. */
void assert_truths(const char *plan, const struct example *examples, size_t count);

/* Writes a trace of four calls: two are answered, one fails, and one hangs. */
void marking_write_usual_trace(void);

/* Checks that come out in each of the three ways on that trace. */
#define HOLDS "{'at':'/calls/0/outcome','equals':'ok'}"
#define FAILS "{'at':'/calls/0/outcome','equals':'no'}"
#define UNKNOWN "{'at':'/calls/99/outcome','equals':'ok'}"
