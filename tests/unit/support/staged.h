/* Sealed runs without a server. Their one step is "s", and calls the tool "t". */
#pragma once

#include "replay/run/run.h"
#include "tests/unit/support/sample.h"

#define STAGED_PLAN "'plan':[{'stepId':'s','tool':'t'}]"

/*
 * Each letter of `clean` and `mutant` is a trial:
 *
 *     r  the right answer, {"v":4,"note":"a"}   c  a crash                b  it does not build
 *     w  another v                              t  a timeout, alone       s  it does not start
 *     n  another note                           T  a timeout beside others
 *     e  an error                               u  a binding gives no value
 *     R, E  as r and e, but the server does not list the tool
 *
 * `mutant` may be NULL. Returns the path of the run, which lies in test_path("e/runs").
 */
char *staged_run(const char *evaluation, const char *clean, const char *mutant, enum arm_kind kind);
