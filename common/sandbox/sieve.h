/*
 * Compiles rules about syscalls into a seccomp program, and installs it. A launch needs five such
 * programs, and libseccomp's optimiser would take a fifth of its time.
 */
#pragma once

#include "common/buffer.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

#if defined(__x86_64__)
#define SIEVE_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define SIEVE_ARCH AUDIT_ARCH_AARCH64
#else
#error "bellglass runs on x86-64 and aarch64"
#endif

/* x86-64 gives its x32 calls the native architecture, and numbers from here on. */
#define SIEVE_X32_BIT 0x40000000

#define SIEVE_FAIL(number) (SECCOMP_RET_ERRNO | (number))

/* Holds when (argument & mask) == value. Arguments are numbered from 1, and 0 always holds. */
struct sieve_test {
    unsigned char argument;
    uint64_t mask;
    uint64_t value;
};

struct sieve_rule {
    int number;      /* As SCMP_SYS gives it: negative for a call that this architecture lacks. */
    uint32_t action; /* A SECCOMP_RET value, for a call that passes every test. */
    struct sieve_test tests[3];
};

/* The first rule that fits a call decides. */
struct sieve {
    uint32_t otherwise;
    uint32_t foreign; /* For the calls of another ABI, whose numbers mean other things. */
    struct sieve_rule *rules;
    size_t count;
};

void sieve_add(struct sieve *sieve, struct sieve_rule rule);
void sieve_add_calls(struct sieve *sieve, uint32_t action, const int *calls, size_t count);
void sieve_free(struct sieve *sieve);

/* Appends the program, as an array of struct sock_filter. */
void sieve_compile(const struct sieve *sieve, struct buffer *program);

/* Sets no_new_privs, and returns what seccomp() does with these flags. */
int sieve_install(const struct sieve *sieve, unsigned flags);
