/* The compiler of seccomp programs, against its rules and against the kernel. */
#include "common/sandbox/sieve.h"
#include "supervisor/filter/filter.h"
#include "tests/unit/support/test.h"

#include <linux/filter.h>
#include <seccomp.h>
#include <sys/syscall.h>

#define NUMBERS 600

static uint32_t run(const struct buffer *program, const struct seccomp_data *call)
{
    const struct sock_filter *steps = (const void *)program->data;
    uint32_t held = 0;
    for (size_t i = 0; i < program->size / sizeof(*steps); i++) {
        struct sock_filter step = steps[i];
        if (step.code == (BPF_RET | BPF_K))
            return step.k;
        if (step.code == (BPF_LD | BPF_W | BPF_ABS))
            memcpy(&held, (const char *)call + step.k, sizeof(held));
        else if (step.code == (BPF_ALU | BPF_AND | BPF_K))
            held &= step.k;
        else if (step.code == (BPF_JMP | BPF_JA))
            i += step.k;
        else if (step.code == (BPF_JMP | BPF_JEQ | BPF_K))
            i += held == step.k ? step.jt : step.jf;
        else if (step.code == (BPF_JMP | BPF_JGE | BPF_K))
            i += held >= step.k ? step.jt : step.jf;
        else
            break;
    }
    ck_abort_msg("the program gives no answer");
    return 0;
}

static bool fits(const struct sieve_rule *rule, const struct seccomp_data *call)
{
    for (size_t i = 0; i < COUNT(rule->tests); i++) {
        struct sieve_test test = rule->tests[i];
        if (test.argument && (call->args[test.argument - 1] & test.mask) != test.value)
            return false;
    }
    return rule->number == call->nr;
}

/* Two bits in each half, so that tests often hold. */
static uint64_t few_bits(void)
{
    return (uint64_t)test_random(4) << 32 | test_random(4);
}

static struct sieve_rule random_rule(size_t numbers)
{
    struct sieve_rule rule = { .number = (int)test_random(numbers) - 1,
                               .action = SIEVE_FAIL((uint32_t)test_random(3)) };
    for (size_t i = test_random(COUNT(rule.tests) + 1); i-- > 0;) {
        uint64_t mask = test_random(4) ? few_bits() : UINT64_MAX;
        rule.tests[i] =
            (struct sieve_test){ (unsigned char)test_random(7), mask, few_bits() & mask };
    }
    return rule;
}

TEST(program_answers_as_the_first_rule_that_fits)
{
    for (int round = 0; round < 40; round++) {
        AUTO(sieve_free) struct sieve sieve = { .otherwise = SIEVE_FAIL(0), .foreign = 1 };
        struct sieve_rule rules[300];
        size_t count = test_random(COUNT(rules)), numbers = 1 + test_random(NUMBERS);
        for (size_t i = 0; i < count; i++)
            sieve_add(&sieve, rules[i] = random_rule(numbers));
        AUTO(buffer_free) struct buffer program = { 0 };
        sieve_compile(&sieve, &program);

        for (size_t trial = 0; trial < 4 * numbers; trial++) {
            struct seccomp_data call = { .nr = (int)(trial / 4), .arch = SIEVE_ARCH };
            for (size_t i = 0; i < COUNT(call.args); i++)
                call.args[i] = few_bits();
            size_t first = 0;
            while (first < count && !fits(&rules[first], &call))
                first++;
            if (run(&program, &call) != (first < count ? rules[first].action : sieve.otherwise))
                ck_abort_msg("round %d, call %d", round, call.nr);
        }
    }
}

TEST(server_cannot_pass_the_filter_through_another_abi)
{
    AUTO(sieve_free) struct sieve sieve = filter_rules((struct filter_options){ 0 });
    AUTO(buffer_free) struct buffer program = { 0 };
    sieve_compile(&sieve, &program);
    struct seccomp_data native = { .nr = SCMP_SYS(read), .arch = seccomp_arch_native() };
    ck_assert_uint_eq(run(&program, &native), SECCOMP_RET_ALLOW);
    for (int number = 0; number < NUMBERS; number++) {
        struct seccomp_data calls[] = { { .nr = number, .arch = AUDIT_ARCH_I386 },
                                        { .nr = number, .arch = AUDIT_ARCH_ARM },
                                        { .nr = number | SIEVE_X32_BIT, .arch = SIEVE_ARCH },
                                        { .nr = -1 - number, .arch = SIEVE_ARCH } };
        for (size_t i = 0; i < COUNT(calls); i++)
            ck_assert_uint_eq(run(&program, &calls[i]), SECCOMP_RET_USER_NOTIF);
    }
}

KERNEL_TEST(kernel_tests_both_halves_of_an_argument, "seccomp")
{
    uint64_t marked = UINT64_C(7) << 32 | 9;
    AUTO(sieve_free) struct sieve sieve = { .otherwise = SECCOMP_RET_ALLOW };
    sieve_add(&sieve,
              (struct sieve_rule){ SYS_getppid, SIEVE_FAIL(EDOM), { { 6, UINT64_MAX, marked } } });
    ck_assert_int_gt(syscall(SYS_getppid, 0, 0, 0, 0, 0, marked), 0);
    ck_assert_int_eq(sieve_install(&sieve, 0), 0);
    ck_assert(syscall(SYS_getppid, 0, 0, 0, 0, 0, marked) < 0 && errno == EDOM);
    ck_assert_int_gt(syscall(SYS_getppid, 0, 0, 0, 0, 0, marked ^ 1), 0);
    ck_assert_int_gt(syscall(SYS_getppid, 0, 0, 0, 0, 0, marked ^ UINT64_C(1) << 32), 0);
}
