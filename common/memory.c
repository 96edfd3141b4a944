#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int failure_status = EXIT_FAILURE;

void memory_fail_with(int status)
{
    failure_status = status;
}

_Noreturn void memory_give_up(const char *cause)
{
    fprintf(stderr, "bellglass: %s\n", cause);
    _exit(failure_status);
}

_Noreturn void memory_fail(void)
{
    memory_give_up("out of memory");
}

static void *checked(void *memory)
{
    if (!memory)
        memory_fail();
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size));
}

void *memory_extend(void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    bool full = (count & (count - 1)) == 0;
    return full ? memory_resize(items, 2 * count, size) : items;
}

char *string_copy(const char *string)
{
    return checked(strdup(string));
}

char *string_format(const char *format, ...)
{
    char *string;
    va_list values;
    va_start(values, format);
    int size = vasprintf(&string, format, values);
    va_end(values);
    return checked(size < 0 ? NULL : string);
}

void string_replace(char **slot, char *owned)
{
    free(*slot);
    *slot = owned;
}
