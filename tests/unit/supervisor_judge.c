/* The filter's rulings on single syscalls. */
#include "supervisor/filter/calls.h"
#include "tests/unit/support/test.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define HIGH_HALF (UINT64_C(1) << 32)

#define CALL(name, ...)                                                                            \
    (&(struct seccomp_data){ SCMP_SYS(name), seccomp_arch_native(), 0, { __VA_ARGS__ } })
#define REFUSAL(...) call_judge(CALL(__VA_ARGS__)).refusal

static bool is_in(struct call_numbers table, int number)
{
    for (size_t i = 0; i < table.count; i++)
        if (table.items[i] == number)
            return true;
    return false;
}

TEST(setuid_and_setgid_modes_are_refused_in_every_call_that_takes_one)
{
    size_t tried = 0;
    for (const struct judged_call *row = calls_judged; row->name; row++) {
        if (!row->mode || row->number < 0)
            continue;
        struct seccomp_data call = { row->number, seccomp_arch_native(), 0, { 0 } };
        if (row->open_flags)
            call.args[row->open_flags - 1] = O_CREAT;
        static const unsigned modes[] = { 0777, S_ISVTX | 0777, S_ISUID, S_ISGID };
        for (size_t i = 0; i < COUNT(modes); i++) {
            call.args[row->mode - 1] = modes[i];
            ck_assert_msg(call_judge(&call).refusal == (i < 2 ? 0 : EPERM), "%s", row->name);
        }
        tried++;
    }
    ck_assert_uint_ge(tried, 4);
}

TEST(the_mode_of_an_open_counts_only_where_it_makes_a_file)
{
    ck_assert_int_eq(REFUSAL(openat, 0, 0, O_RDWR, S_ISUID), 0);
    ck_assert_int_eq(REFUSAL(openat, 0, 0, O_DIRECTORY, S_ISUID), 0);
    ck_assert_int_eq(REFUSAL(openat, 0, 0, O_CREAT, S_ISUID), EPERM);
    ck_assert_int_eq(REFUSAL(openat, 0, 0, O_TMPFILE | O_RDWR, S_ISUID), EPERM);
}

TEST(init_cannot_be_named_whatever_the_high_half_of_the_register_holds)
{
    ck_assert_int_eq(REFUSAL(prlimit64, 2), 0);
    ck_assert_int_eq(REFUSAL(prlimit64, 1), EPERM);
    ck_assert_int_eq(REFUSAL(prlimit64, HIGH_HALF | 1), EPERM);
    ck_assert_int_eq(REFUSAL(sched_setscheduler, 1), EPERM);
}

TEST(a_priority_is_set_for_one_process_only)
{
    ck_assert_int_eq(REFUSAL(setpriority, PRIO_PROCESS, 2), 0);
    ck_assert_int_eq(REFUSAL(setpriority, PRIO_PROCESS, 1), EPERM);
    ck_assert_int_eq(REFUSAL(setpriority, PRIO_PGRP, 0), EPERM);
    ck_assert_int_eq(REFUSAL(setpriority, PRIO_USER, 0), EPERM);
}

TEST(a_call_that_fails_its_conditions_is_refused)
{
    for (const struct conditional_call *row = calls_conditional; row->conditions[0].argument; row++)
        ck_assert(is_in(calls_forbidden, row->number));
    ck_assert_int_eq(REFUSAL(unshare, 0), EPERM);
}

TEST(only_a_judged_call_is_ever_let_run)
{
    for (int number = -2; number < 1024; number++) {
        struct seccomp_data call = { number, seccomp_arch_native(), 0, { 0 } };
        struct call_ruling ruling = call_judge(&call);
        int refusal = number >= 0 && is_in(calls_forbidden, number) ? EPERM : ENOSYS;
        ck_assert_int_eq(ruling.refusal, ruling.row ? 0 : refusal);
    }
}

TEST(no_call_is_both_allowed_and_refused)
{
    for (size_t i = 0; i < calls_plain.count; i++) {
        int number = calls_plain.items[i];
        ck_assert(!is_in(calls_forbidden, number) && !is_in(calls_absent, number));
    }
    for (const struct judged_call *row = calls_judged; row->name; row++) {
        ck_assert(!is_in(calls_forbidden, row->number) && !is_in(calls_absent, row->number));
        bool can_be_refused = row->mode || row->pid || row->which;
        ck_assert_msg(!can_be_refused || !is_in(calls_plain, row->number), "%s", row->name);
    }
}

TEST(a_number_from_another_abi_is_never_taken_for_a_native_one)
{
    struct seccomp_data calls[] = {
        { SCMP_SYS(openat), AUDIT_ARCH_I386, 0, { 0 } },
        { SCMP_SYS(openat), AUDIT_ARCH_ARM, 0, { 0 } },
        { SCMP_SYS(openat) | SIEVE_X32_BIT, seccomp_arch_native(), 0, { 0 } },
    };
    for (size_t i = 0; i < COUNT(calls); i++) {
        AUTO(buffer_free) struct buffer name = { 0 };
        call_name(&calls[i], &name);
        assert_contains(buffer_string(&name), "32-bit syscall ");
        ck_assert_int_eq(call_judge(&calls[i]).refusal, ENOSYS);
    }
}

TEST(a_call_is_named_or_numbered)
{
    AUTO(buffer_free) struct buffer names = { 0 };
    call_name(CALL(mount, 0), &names);
    call_name(&(struct seccomp_data){ 1000, seccomp_arch_native(), 0, { 0 } }, &names);
    assert_span_is(buffer_span(&names), "mountsyscall 1000");
}
