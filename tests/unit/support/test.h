/* What unit tests share: self-registration with Check, seeded randomness and scratch files. */
#pragma once

#include "common/buffer.h"

#include <check.h>

void test_register(const TTest *test, const char *kernel_feature);

/* Defines a test. Each runs in a process of its own, and its file is its suite. */
#define TEST(name) KERNEL_TEST(name, NULL)

/* One that needs something which qemu-user does not pass on. With EMULATED set, it is skipped. */
#define KERNEL_TEST(name, feature)                                                                 \
    static void name(int iteration);                                                               \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static const TTest test = { #name, name, __FILE__, __LINE__ };                             \
        test_register(&test, feature);                                                             \
    }                                                                                              \
    static void name(__attribute__((unused)) int iteration)

#define assert_span_is(actual, expected) test_span_is(actual, expected, __FILE__, __LINE__)
#define assert_contains(text, part) test_contains(text, part, __FILE__, __LINE__)

void test_span_is(struct span actual, const char *expected, const char *file, int line);
void test_contains(const char *text, const char *part, const char *file, int line);

/* A number below `bound`, from a sequence that is the same in every run. */
size_t test_random(size_t bound);

/* A path in this test's own folder, which is removed afterwards. Valid until the test ends. */
const char *test_path(const char *name);

/* Writes a file there, with its folders, and returns its path. */
const char *test_file(const char *name, struct span content);
