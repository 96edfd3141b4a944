/* What set-up refuses by itself, for when the host has changed since the proxy made its plan. */
#include "common/io.h"
#include "common/memory.h"
#include "supervisor/root/root.h"
#include "tests/unit/support/test.h"

#include <sched.h>
#include <sys/wait.h>

static bool map_self(const char *file, unsigned id, struct error *err)
{
    AUTO_FREE char *map = string_format("%u %u 1", id, id);
    return io_write_setting(file, map, err);
}

static int build_in_namespaces(const struct launch *launch)
{
    struct owner user = { geteuid(), getegid() };
    struct error err = { 0 };
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0
        || !io_write_setting("/proc/self/setgroups", "deny", &err)
        || !map_self("/proc/self/uid_map", user.uid, &err)
        || !map_self("/proc/self/gid_map", user.gid, &err))
        return ENOSYS;

    struct sources sources;
    bool built = sources_open(&sources, launch, &(struct identity){ user, user, false }, &err)
        && root_build(launch, &sources, &(struct workspaces){ 0 }, &err);
    return built ? 0 : err.number;
}

/* Builds a root with `granted` at /live and one more entry, in a child. Returns its errno, or 0. */
static int build(const char *granted, enum mount_kind kind, const char *path)
{
    AUTO(launch_free) struct launch launch = { .settings.disk_mib = 1 };
    launch_add_mount(&launch, MOUNT_WRITE, "/live", granted);
    launch_add_mount(&launch, kind, path, "text");
    pid_t child = fork();
    if (child == 0)
        _exit(build_in_namespaces(&launch));
    int status;
    ck_assert(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

KERNEL_TEST(grant_that_became_a_link_after_the_plan_is_refused, "user namespaces")
{
    test_file("private/deep/secret", span_of("secret"));
    ck_assert_int_eq(symlink("private", test_path("planted")), 0);
    ck_assert_int_eq(build(test_path("private/deep"), MOUNT_FILE, "/file"), 0);
    ck_assert_int_eq(build(test_path("planted/deep"), MOUNT_FILE, "/file"), ELOOP);
}

KERNEL_TEST(nothing_is_made_inside_a_tree_of_the_host, "user namespaces")
{
    static const enum mount_kind kinds[] = { MOUNT_SCRATCH, MOUNT_FILE, MOUNT_DECOY, MOUNT_LINK };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        ck_assert_int_eq(build(test_path(""), kinds[i], "/own/new"), 0);
        ck_assert_int_eq(build(test_path(""), kinds[i], "/live/new"), ENOENT);
    }
    ck_assert_int_eq(rmdir(test_path("")), 0);
}
