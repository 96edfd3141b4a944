/* The few macros that every module uses: units, attributes and automatic cleanup. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define BELLGLASS_VERSION "0.1.0"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Runs `release(&variable)` when the variable leaves its scope. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_CLOSE AUTO(close_fd)
#define AUTO_FREE AUTO(free_pointer)

/* Closes a descriptor once, and keeps errno for the failure being reported. */
static inline void close_fd(int *fd)
{
    if (*fd < 0)
        return;
    int saved = errno;
    close(*fd);
    *fd = -1;
    errno = saved;
}

static inline void free_pointer(void *address)
{
    free(*(void **)address);
}

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline char *take_string(char **string)
{
    char *taken = *string;
    *string = NULL;
    return taken;
}

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}
