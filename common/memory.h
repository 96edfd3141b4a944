/*
 * Allocation that cannot return NULL. Every input is bounded before it is stored, so running out
 * of memory is the host's failure. The process then ends, which forwards and passes nothing.
 */
#pragma once

#include "common/base.h"

/* Chooses the exit status for that end. Each `main` calls it first. */
void memory_fail_with(int status);
_Noreturn void memory_fail(void);

/* The same end, for another failure of the host that no caller could make good. */
_Noreturn void memory_give_up(const char *cause);

/* Returns zeroed memory. */
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *old, size_t count, size_t size);

/* Makes room for one more element in an array that has only ever grown through this function. */
__attribute__((returns_nonnull)) void *memory_extend(void *items, size_t count, size_t size);

/* Adds an element to such an array and evaluates to its address. The caller fills it in. */
#define ARRAY_PUSH(items, count)                                                                   \
    ((items) = memory_extend(items, count, sizeof(*(items))), &(items)[(count)++])

__attribute__((returns_nonnull)) char *string_copy(const char *string);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *string_format(const char *format, ...);

/* Frees `*slot` and stores `owned` in its place. */
void string_replace(char **slot, char *owned);
