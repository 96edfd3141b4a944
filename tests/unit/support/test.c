#include "tests/unit/support/test.h"

#include "common/digest.h"
#include "common/io.h"
#include "common/list.h"
#include "common/memory.h"
#include "common/path.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#define TIMEOUT_SECONDS 120

static const TTest **tests;
static size_t test_count;
static char scratch[] = "/tmp/bellglass-unit-XXXXXX";
static struct list paths;

void test_register(const TTest *test, const char *kernel_feature)
{
    const char *only = getenv("TEST_NAME");
    if (only && strcmp(only, test->name) != 0)
        return;
    if (kernel_feature && getenv("EMULATED")) {
        printf("Skipped: %s, because the emulator has no %s.\n", test->name, kernel_feature);
        fflush(stdout);
        return;
    }
    tests = memory_extend(tests, test_count, sizeof(const TTest *));
    tests[test_count++] = test;
}

void test_span_is(struct span actual, const char *expected, const char *file, int line)
{
    ck_assert_msg(span_is(actual, expected), "%s:%d: expected '%.900s', got '%.*s'", file, line,
                  expected, (int)size_min(actual.size, 900), actual.data);
}

void test_contains(const char *text, const char *part, const char *file, int line)
{
    ck_assert_msg(strstr(text, part) != NULL, "%s:%d: '%s' is not in '%.1500s'", file, line, part,
                  text);
}

size_t test_random(size_t bound)
{
    static uint64_t state = 2026;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (size_t)(state >> 33) % bound;
}

const char *test_path(const char *name)
{
    struct error err;
    AUTO_FREE char *folder = string_format("%s/%d", scratch, (int)getpid());
    ck_assert(io_make_folders(folder, &err));
    list_take(&paths, name[0] ? path_join(folder, name) : take_string(&folder));
    return paths.items[paths.count - 1];
}

const char *test_file(const char *name, struct span content)
{
    struct error err;
    const char *path = test_path(name);
    AUTO_FREE char *folder = path_parent(path);
    ck_assert(io_make_folders(folder, &err));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ck_assert(fd >= 0 && io_write_all(fd, content.data, content.size));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

/* CK_RUN_CASE=tests/unit/json.c runs one file, and TEST_NAME=NAME one test. */
int main(void)
{
    struct error err;
    if (!digest_setup(&err) || !mkdtemp(scratch))
        return EXIT_FAILURE;

    Suite *suite = suite_create("bellglass");
    TCase *group = NULL;
    for (size_t i = 0; i < test_count; i++) {
        if (i == 0 || strcmp(tests[i]->file, tests[i - 1]->file) != 0) {
            group = tcase_create(tests[i]->file);
            tcase_set_timeout(group, TIMEOUT_SECONDS);
            suite_add_tcase(suite, group);
        }
        tcase_add_test(group, tests[i]);
    }

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
