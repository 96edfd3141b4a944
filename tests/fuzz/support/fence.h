/* Fuzzed files name paths and programs. Landlock keeps a target away from the real ones. */
#pragma once

/* What a target exits with where the kernel has no Landlock. libFuzzer takes 70, 71 and 77. */
#define FENCE_UNAVAILABLE 69

/* Afterwards no program starts, and no file opens outside the current folder and /proc/self. */
void fence_raise(void);
