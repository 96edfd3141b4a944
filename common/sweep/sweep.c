#include "common/sweep/sweep.h"

#include <stdatomic.h>

/* The C library has asked the processor already. Asking again traps in a virtual machine. */
#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define HAS(feature, name) CPU_FEATURE_ACTIVE(feature)
#else
#define HAS(feature, name) __builtin_cpu_supports(name)
#endif

const struct sweeps *sweeps_usable(size_t rank)
{
#if defined(__x86_64__)
    /* Whatever has BMI2 also has LZCNT. */
    if (HAS(AVX2, "avx2") && HAS(BMI1, "bmi") && HAS(BMI2, "bmi2") && rank-- == 0)
        return &sweeps_avx2;
#endif
    return rank == 0 ? &sweeps_baseline : NULL;
}

const struct sweeps *sweeps(void)
{
    static const struct sweeps *_Atomic fastest;
    const struct sweeps *chosen = atomic_load_explicit(&fastest, memory_order_relaxed);
    if (!chosen) {
        chosen = sweeps_usable(0);
        atomic_store_explicit(&fastest, chosen, memory_order_relaxed);
    }
    return chosen;
}
