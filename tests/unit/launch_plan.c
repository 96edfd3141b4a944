/* From a policy to the sandbox's mounts. */
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/survey.h"
#include "proxy/launch/trail.h"
#include "tests/unit/support/test.h"

static struct policy policy;
static struct plan plan;

static const char *file(const char *name)
{
    return test_file(name, span_of("text"));
}

static void link_to(const char *text, const char *name)
{
    ck_assert_int_eq(symlink(text, test_path(name)), 0);
}

/* A home that holds a project, which is the current folder. */
static void begin(void)
{
    file("home/project/file");
    ck_assert(setenv("HOME", test_path("home"), 1) == 0 && chdir(test_path("home/project")) == 0);
    policy_init(&policy);
    policy.target = string_copy("/bin/true");
    plan.policy = &policy;
}

static void make(void)
{
    struct error err = { 0 };
    ck_assert_msg(plan_make(&plan, &err), "%s", err.message);
}

/* The mounts in the home, in order, as "KIND:PATH ...". */
static void assert_mounts(const char *expected)
{
    static const char *const names[MOUNT_KINDS] = {
        [MOUNT_READ] = "read", [MOUNT_WRITE] = "write",   [MOUNT_WORKSPACE] = "copy",
        [MOUNT_LINK] = "link", [MOUNT_MASK] = "mask",     [MOUNT_OMIT] = "omit",
        [MOUNT_PIN] = "pin",   [MOUNT_FREEZE] = "freeze",
    };
    AUTO(buffer_free) struct buffer text = { 0 };
    for (size_t i = 0; i < plan.launch.mount_count; i++) {
        const struct mount *mount = &plan.launch.mounts[i];
        if (path_within(span_of(mount->path), plan.home))
            buffer_format(&text, " %s:%s", names[mount->kind], mount->path + strlen(plan.home) + 1);
    }
    assert_span_is(span_skip(buffer_span(&text), 1), expected);
}

TEST(a_folder_is_followed_by_what_it_holds)
{
    begin();
    list_add(&policy.read, file("home/project-b"));
    list_add(&policy.write, file("home/project/z/file"));
    list_add(&policy.read, test_path("home/project/z"));
    make();
    assert_mounts("copy:project read:project/z write:project/z/file read:project-b");
}

TEST(write_wins_over_read_and_over_the_copy)
{
    begin();
    list_add(&policy.write, test_path("home/project"));
    list_add(&policy.read, test_path("home/project"));
    make();
    assert_mounts("write:project");
    ck_assert_str_eq(plan.workspace_kind, "live");
}

TEST(a_guard_in_a_write_grant_pins_its_folders)
{
    begin();
    file("home/project/a/b/.env");
    file("home/project/a/.git/config");
    file("home/project/.envrc");
    list_add(&policy.write, test_path("home/project"));
    make();
    assert_mounts("write:project mask:project/.envrc pin:project/a freeze:project/a/.git "
                  "pin:project/a/b mask:project/a/b/.env");
}

TEST(the_copy_omits_secrets_and_freezes_nothing)
{
    begin();
    file("home/project/.git/config");
    file("home/project/a/.ssh/id_rsa");
    file("home/project/.env.example");
    file("home/project/.env/pyvenv.cfg");
    file("home/project/.aws/pyvenv.cfg");
    make();
    assert_mounts("copy:project omit:project/.aws omit:project/a/.ssh");
}

TEST(a_hidden_folder_that_holds_a_grant_is_hidden_around_it)
{
    begin();
    file("home/project/.ssh/key");
    list_add(&policy.read, file("home/project/.ssh/known_hosts"));
    make();
    assert_mounts("copy:project omit:project/.ssh/key read:project/.ssh/known_hosts");
}

TEST(a_planted_link_hides_neither_a_grant_nor_the_system)
{
    begin();
    link_to(".", "home/project/.aws");
    link_to("/usr/bin", "home/project/.ssh");
    link_to(".kube", "home/project/.kube");
    make();
    assert_mounts("copy:project");
    ck_assert_uint_eq(plan.hidden.count, 0);
}

TEST(the_home_is_no_workspace)
{
    begin();
    ck_assert_int_eq(chdir(".."), 0);
    make();
    assert_mounts("");
    ck_assert_str_eq(plan.launch.folder, PLAN_EMPTY_WORKSPACE);
    assert_contains(plan.notices.items[0], "is or holds your home");
}

TEST(shared_places_are_too_broad_to_infer)
{
    begin();
    make();
    const char *broad[] = { "/", "/home/someone", "/tmp", plan.home, test_path("home/.local") };
    for (size_t i = 0; i < COUNT(broad); i++)
        ck_assert_msg(plan_is_too_broad(&plan, broad[i]), "%s", broad[i]);
    ck_assert(!plan_is_too_broad(&plan, test_path("home/.local/share/tool")));
    ck_assert(!plan_is_too_broad(&plan, "/opt/tool"));
}

TEST(the_sandboxs_own_places_cannot_be_granted)
{
    struct error err;
    static const char *const own[] = { "/", "/proc/1", "/dev", "/dev/null", PLACE_OWN };
    for (size_t i = 0; i < COUNT(own); i++)
        ck_assert_msg(!plan_check_grant(own[i], &err), "%s", own[i]);
    ck_assert(plan_check_grant("/dev/shm/data", &err) && plan_check_grant("/process", &err));
}

TEST(a_trail_names_each_link_that_it_crosses)
{
    const char *real = file("real/deep/file");
    link_to("real/deep", "first");
    link_to("../../first/../deep/file", "real/deep/second");
    AUTO(trail_free) struct trail trail = trail_follow(test_path("first/second"));
    ck_assert_str_eq(trail.real, real);
    ck_assert_uint_eq(trail.links.count, 3);
    ck_assert_str_eq(trail.links.items[1], test_path("real/deep/second"));

    link_to("loop", "loop");
    AUTO(trail_free) struct trail endless = trail_follow(test_path("loop"));
    ck_assert(!endless.real && errno == ELOOP);
}

static bool note_file(void *context, const struct survey_entry *entry)
{
    if (path_is_file(entry->path))
        buffer_append_string(context, entry->name);
    return true;
}

TEST(a_survey_goes_breadth_first_and_leaves_installed_trees_for_last)
{
    file("node_modules/4");
    file("a/b/3");
    file("a/2");
    file("1");
    link_to("a", "link");
    AUTO(list_free) struct list roots = { 0 };
    list_add(&roots, test_path(""));

    AUTO(buffer_free) struct buffer seen = { 0 };
    struct survey survey = { .visit = note_file, .context = &seen, .budget = 8 };
    ck_assert_ptr_null(survey_run(survey, &roots));
    assert_span_is(buffer_span(&seen), "1234");

    seen.size = 0;
    survey.budget = 7;
    AUTO_FREE char *left = survey_run(survey, &roots);
    ck_assert_str_eq(left, test_path("node_modules"));
    assert_span_is(buffer_span(&seen), "123");
}
