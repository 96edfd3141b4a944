#include "common/sandbox/sieve.h"

#include "common/memory.h"

#include <linux/filter.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define STEP sizeof(struct sock_filter)
#define HALF_BITS 32

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an argument's low half comes first");

/* The numbers from `first` up to the next range's. One with rules to try has a single number. */
struct range {
    uint32_t first;
    uint32_t otherwise;
    const struct sieve_rule *rules;
    size_t count;
};

struct ranges {
    struct range *items;
    size_t count;
};

/* Keeps the rules in order of number, and those of one number in the order of their coming. */
void sieve_add(struct sieve *sieve, struct sieve_rule rule)
{
    if (rule.number < 0)
        return;
    struct sieve_rule *place = ARRAY_PUSH(sieve->rules, sieve->count);
    for (; place > sieve->rules && place[-1].number > rule.number; place--)
        *place = place[-1];
    *place = rule;
}

void sieve_add_calls(struct sieve *sieve, uint32_t action, const int *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sieve_add(sieve, (struct sieve_rule){ .number = calls[i], .action = action });
}

void sieve_free(struct sieve *sieve)
{
    free(sieve->rules);
}

static bool has_tests(const struct sieve_rule *rule)
{
    for (size_t i = 0; i < COUNT(rule->tests); i++)
        if (rule->tests[i].argument)
            return true;
    return false;
}

/* It replaces a range that it leaves empty, and joins one that has the same answer. */
static void add_range(struct ranges *ranges, struct range range)
{
    if (ranges->count > 0 && ranges->items[ranges->count - 1].first == range.first)
        ranges->count--;
    const struct range *last = ranges->count > 0 ? &ranges->items[ranges->count - 1] : NULL;
    if (!last || last->count > 0 || range.count > 0 || last->otherwise != range.otherwise)
        *ARRAY_PUSH(ranges->items, ranges->count) = range;
}

static struct ranges ranges_of(const struct sieve *sieve)
{
    struct ranges ranges = { 0 };
    add_range(&ranges, (struct range){ .first = 0, .otherwise = sieve->otherwise });
    for (size_t i = 0; i < sieve->count;) {
        int number = sieve->rules[i].number;
        struct range range = { (uint32_t)number, sieve->otherwise, &sieve->rules[i], 0 };
        for (bool decided = false; i < sieve->count && sieve->rules[i].number == number; i++) {
            if (!decided && has_tests(&sieve->rules[i])) {
                range.count++;
            } else if (!decided) {
                range.otherwise = sieve->rules[i].action;
                decided = true;
            }
        }
        add_range(&ranges, range);
        add_range(&ranges,
                  (struct range){ .first = range.first + 1, .otherwise = sieve->otherwise });
    }
    add_range(&ranges, (struct range){ .first = SIEVE_X32_BIT, .otherwise = sieve->foreign });
    return ranges;
}

static void put(struct buffer *program, uint16_t code, uint32_t operand, uint8_t skip_if_true,
                uint8_t skip_if_false)
{
    struct sock_filter step = { code, skip_if_true, skip_if_false, operand };
    buffer_append(program, (struct span){ (const char *)&step, STEP });
}

static void put_load(struct buffer *program, size_t offset)
{
    put(program, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0, 0);
}

static void put_return(struct buffer *program, uint32_t action)
{
    put(program, BPF_RET | BPF_K, action, 0, 0);
}

static struct sock_filter *step_at(struct buffer *program, size_t offset)
{
    return (void *)(program->data + offset);
}

/* How many steps a jump at `offset` must skip to reach the next one that is put. */
static uint32_t steps_after(const struct buffer *program, size_t offset)
{
    return (uint32_t)((program->size - offset) / STEP - 1);
}

static void put_half_test(struct buffer *program, size_t offset, uint32_t mask, uint32_t value)
{
    if (mask == 0 && value == 0)
        return;
    put_load(program, offset);
    if (mask != UINT32_MAX)
        put(program, BPF_ALU | BPF_AND | BPF_K, mask, 0, 0);
    put(program, BPF_JMP | BPF_JEQ | BPF_K, value, 0, 0);
}

/* A test that fails jumps past the rule. */
static void put_rule(struct buffer *program, const struct sieve_rule *rule)
{
    size_t start = program->size;
    for (const struct sieve_test *test = rule->tests; test < rule->tests + COUNT(rule->tests);
         test++) {
        if (!test->argument)
            continue;
        size_t low = offsetof(struct seccomp_data, args) + (test->argument - 1U) * sizeof(uint64_t);
        put_half_test(program, low, (uint32_t)test->mask, (uint32_t)test->value);
        put_half_test(program, low + sizeof(uint32_t), (uint32_t)(test->mask >> HALF_BITS),
                      (uint32_t)(test->value >> HALF_BITS));
    }
    put_return(program, rule->action);
    for (size_t offset = start; offset < program->size; offset += STEP)
        if (BPF_CLASS(step_at(program, offset)->code) == BPF_JMP)
            step_at(program, offset)->jf = (uint8_t)steps_after(program, offset);
}

/* A binary search for the call's number. A comparison can skip only 255 steps, and a jump any. */
static void put_search(struct buffer *program, const struct range *ranges, size_t count)
{
    if (count == 1) {
        for (size_t i = 0; i < ranges->count; i++)
            put_rule(program, &ranges->rules[i]);
        put_return(program, ranges->otherwise);
        return;
    }
    size_t below = count / 2;
    put(program, BPF_JMP | BPF_JGE | BPF_K, ranges[below].first, 0, 1);
    size_t jump = program->size;
    put(program, BPF_JMP | BPF_JA, 0, 0, 0);
    put_search(program, ranges, below);
    step_at(program, jump)->k = steps_after(program, jump);
    put_search(program, ranges + below, count - below);
}

void sieve_compile(const struct sieve *sieve, struct buffer *program)
{
    put_load(program, offsetof(struct seccomp_data, arch));
    put(program, BPF_JMP | BPF_JEQ | BPF_K, SIEVE_ARCH, 1, 0);
    put_return(program, sieve->foreign);
    put_load(program, offsetof(struct seccomp_data, nr));
    struct ranges ranges = ranges_of(sieve);
    put_search(program, ranges.items, ranges.count);
    free(ranges.items);
}

int sieve_install(const struct sieve *sieve, unsigned flags)
{
    AUTO(buffer_free) struct buffer program = { 0 };
    sieve_compile(sieve, &program);
    struct sock_fprog code = { (unsigned short)size_min(program.size / STEP, BPF_MAXINSNS + 1),
                               step_at(&program, 0) };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &code);
}
