/* Questions about files: their answers, and the end that comes when the host gives none. */
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "tests/unit/support/test.h"

#include <seccomp.h>
#include <stdio.h>
#include <sys/wait.h>

#define GAVE_UP 12

/* Becomes the current folder. It has B, a/deep/x, a/y, b, shut/z, and the links `gone` and `link`.
 */
static void enter_tree(void)
{
    static const char *const files[] = { "t/b", "t/shut/z", "t/a/y", "t/B", "t/a/deep/x" };
    for (size_t i = 0; i < COUNT(files); i++)
        test_file(files[i], span_of("text"));
    ck_assert(chdir(test_path("t")) == 0);
    ck_assert(symlink("a", "link") == 0 && symlink("nothing", "gone") == 0);
}

TEST(questions_follow_links_unless_they_say_otherwise)
{
    enter_tree();
    struct stat status;
    ck_assert(disk_stat("link", &status) && S_ISDIR(status.st_mode));
    ck_assert(disk_lstat("gone", &status) && S_ISLNK(status.st_mode));
    ck_assert(disk_has("link/y") && disk_allows("b", R_OK));

    AUTO_FREE char *here = disk_current_folder();
    AUTO_FREE char *real = disk_real_path("link/deep/../y");
    AUTO_FREE char *expected = string_format("%s/a/y", here);
    ck_assert_str_eq(real, expected);
}

TEST(a_no_about_the_file_leaves_its_cause_in_errno)
{
    enter_tree();
    struct stat status;
    ck_assert(!disk_stat("gone", &status) && errno == ENOENT);
    ck_assert(!disk_lstat("b/below", &status) && errno == ENOTDIR);
    ck_assert(!disk_has("gone") && errno == ENOENT);
    ck_assert(!disk_allows("b", X_OK) && errno == EACCES);
    ck_assert(!disk_real_path("gone") && errno == ENOENT);
    ck_assert(!disk_open_folder("b") && errno == ENOTDIR);
    ck_assert(mkdir("doomed", 0700) == 0 && chdir("doomed") == 0 && rmdir("../doomed") == 0);
    ck_assert(!disk_current_folder() && errno == ENOENT);
}

TEST(an_optional_read_appends_only_a_plain_file_within_its_limit)
{
    enter_tree();
    AUTO(buffer_free) struct buffer text = { 0 };
    ck_assert(disk_read_if_any("b", 4, &text) && disk_read_if_any("link/y", 99, &text));
    ck_assert(mkfifo("pipe", 0600) == 0);
    ck_assert(!disk_read_if_any("gone", 99, &text) && !disk_read_if_any("a", 99, &text));
    ck_assert(!disk_read_if_any("pipe", 99, &text));
    assert_span_is(buffer_span(&text), "texttext");
    text.size = 0;
    ck_assert(!disk_read_if_any("b", 3, &text) && errno == EFBIG);
}

TEST(a_listing_has_no_dots_and_ends_without_an_error)
{
    enter_tree();
    DIR *folder = disk_open_folder("shut");
    ck_assert_str_eq(disk_next_entry(folder, "shut")->d_name, "z");
    errno = EIO;
    ck_assert(!disk_next_entry(folder, "shut") && errno == 0);
    closedir(folder);
}

static bool note_visit(void *log, const char *path, const char *name, bool is_folder)
{
    buffer_format(log, "%s%s=%s ", path, is_folder ? "/" : "", name);
    return strcmp(name, "shut") != 0;
}

static void note_blocked(void *log, const char *folder)
{
    buffer_format(log, "%s:%s ", folder, errno == ENOTDIR ? "ENOTDIR" : "other");
}

static void assert_walk(struct disk_walk walk, const char *root, const char *expected)
{
    AUTO(buffer_free) struct buffer log = { 0 };
    walk.context = &log;
    disk_walk(&walk, root);
    ck_assert_str_eq(buffer_string(&log), expected);
}

TEST(a_walk_is_depth_first_in_byte_order_and_follows_no_link_but_its_root)
{
    enter_tree();
    struct disk_walk walk = { note_visit, note_blocked, NULL };
    assert_walk(walk, "../t",
                "../t/= ../t/B=B ../t/a/=a ../t/a/deep/=deep ../t/a/deep/x=x ../t/a/y=y ../t/b=b "
                "../t/gone=gone ../t/link=link ../t/shut/=shut ");
    assert_walk(walk, "link", "link/= link/deep/=deep link/deep/x=x link/y=y ");
    assert_walk(walk, "b", "");
    assert_walk(walk, "gone", "");
}

/* Root may read any folder, so this one is made unreadable by putting a file in its place. */
static bool spoil_folder(void *log, const char *path, const char *name, bool is_folder)
{
    if (strcmp(name, "deep") == 0)
        ck_assert(rename(path, "moved") == 0 && (!disk_has("b") || rename("b", path) == 0));
    return note_visit(log, path, name, is_folder);
}

TEST(a_walk_tells_of_a_folder_that_it_cannot_read_and_goes_on)
{
    enter_tree();
    assert_walk((struct disk_walk){ note_visit, note_blocked, NULL }, "b/c", "b/c:ENOTDIR ");
    assert_walk((struct disk_walk){ note_visit, NULL, NULL }, "b/c", "");
    struct disk_walk walk = { spoil_folder, note_blocked, NULL };
    assert_walk(walk, "a", "a/= a/deep/=deep a/deep:ENOTDIR a/y=y ");
}

TEST(a_walk_passes_over_a_folder_that_has_just_gone)
{
    enter_tree();
    ck_assert(unlink("b") == 0);
    struct disk_walk walk = { spoil_folder, note_blocked, NULL };
    assert_walk(walk, "a", "a/= a/deep/=deep a/y=y ");
}

enum question {
    STAT,
    LSTAT,
    HAS,
    REAL_PATH,
    CURRENT_FOLDER,
    READ,
    OPEN_FOLDER,
    NEXT_ENTRY,
    WALK,
    IGNORE_ERROR,
};

static void read_and_ignore_error(struct buffer *text)
{
    AUTO(disk_check_error) struct error ignored = { 0 };
    io_read_file("b", 99, text, &ignored);
}

static void ask(enum question question)
{
    static struct buffer text;
    struct stat status;
    if (question == STAT || question == LSTAT)
        (question == STAT ? disk_stat : disk_lstat)("a", &status);
    else if (question == HAS)
        disk_has("a");
    else if (question == REAL_PATH || question == CURRENT_FOLDER)
        free(question == REAL_PATH ? disk_real_path("a") : disk_current_folder());
    else if (question == READ)
        disk_read_if_any("b", 99, &text);
    else if (question == OPEN_FOLDER)
        disk_open_folder("a");
    else if (question == NEXT_ENTRY)
        disk_next_entry(disk_open_folder("a"), "a");
    else if (question == IGNORE_ERROR)
        read_and_ignore_error(&text);
    else
        disk_walk(&(struct disk_walk){ note_visit, note_blocked, &text }, "a");
}

/* The C library picks among a question's syscalls by its version and the architecture. */
static const struct outage {
    enum question question;
    const char *calls[3];
} outages[] = {
    { STAT, { "stat", "newfstatat", "statx" } },
    { LSTAT, { "lstat", "newfstatat", "statx" } },
    { HAS, { "access", "faccessat", "faccessat2" } },
    { REAL_PATH, { "readlink", "readlinkat" } },
    { CURRENT_FOLDER, { "getcwd" } },
    { READ, { "stat", "newfstatat", "statx" } },
    { READ, { "openat" } },
    { READ, { "read" } },
    { OPEN_FOLDER, { "openat" } },
    { NEXT_ENTRY, { "getdents64" } },
    { WALK, { "stat", "newfstatat", "statx" } },
    { WALK, { "openat" } },
    { WALK, { "getdents64" } },
    { IGNORE_ERROR, { "openat" } },
    { IGNORE_ERROR, { "read" } },
};

/* Asks in a child whose calls fail with `error`. Gives its status, and what it says. */
static int ask_during(const struct outage *outage, int error, struct buffer *said)
{
    int ends[2], status;
    ck_assert(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
        for (size_t i = 0; i < COUNT(outage->calls) && outage->calls[i]; i++)
            seccomp_rule_add(filter, SCMP_ACT_ERRNO((unsigned)error),
                             seccomp_syscall_resolve_name(outage->calls[i]), 0);
        if (dup2(ends[1], STDERR_FILENO) < 0 || seccomp_load(filter) < 0)
            _exit(EXIT_FAILURE);
        memory_fail_with(GAVE_UP);
        ask(outage->question);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    ck_assert(io_read_rest(ends[0], KIB, said) && close(ends[0]) == 0);
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

KERNEL_TEST(a_host_that_fails_to_answer_ends_the_process_with_the_cause, "seccomp")
{
    static const int faults[] = { EIO,    ENOMEM,    EMFILE,   ENFILE,
                                  ESTALE, ETIMEDOUT, ENOTCONN, EHOSTDOWN };
    enter_tree();
    for (size_t i = 0; i < COUNT(outages); i++) {
        AUTO(buffer_free) struct buffer said = { 0 };
        ck_assert_msg(ask_during(&outages[i], EACCES, &said) == 0 && said.size == 0, "row %zu", i);
        for (size_t j = 0; j < COUNT(faults); j++) {
            said.size = 0;
            ck_assert_msg(ask_during(&outages[i], faults[j], &said) == GAVE_UP, "row %zu", i);
            assert_contains(buffer_string(&said), "bellglass: cannot ");
            assert_contains(buffer_string(&said), strerror(faults[j]));
        }
    }
}
