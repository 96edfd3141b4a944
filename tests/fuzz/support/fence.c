#include "tests/fuzz/support/fence.h"

#include "tests/fuzz/support/fuzz.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define READING (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define EVERY_RIGHT ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)

/* It is there only under a sanitizer. */
__attribute__((weak)) void __sanitizer_symbolize_pc(void *address, const char *format, char *out,
                                                    size_t size);

static void allow(int rules, const char *path, uint64_t rights)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = { rights, fd };
    REQUIRE(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
            "Landlock takes a rule");
}

/* It is a program, so it must be running before the fence is up. */
static void start_symbolizer(void)
{
    char name[64];
    if (__sanitizer_symbolize_pc)
        __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof(name));
}

void fence_raise(void)
{
    struct landlock_ruleset_attr handled = { .handled_access_fs = EVERY_RIGHT };
    AUTO_CLOSE int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
    if (rules < 0)
        _exit(FENCE_UNAVAILABLE);
    start_symbolizer();
    allow(rules, ".", EVERY_RIGHT & ~LANDLOCK_ACCESS_FS_EXECUTE);
    allow(rules, "/proc/self", READING);
    allow(rules, "/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
                && syscall(SYS_landlock_restrict_self, rules, 0) == 0,
            "Landlock holds");
    REQUIRE(open("..", O_RDONLY | O_CLOEXEC) < 0 && errno == EACCES, "the fence is up");
}
