#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_store(struct error *err, enum error_kind kind, const char *format, ...)
{
    /* Built aside, so that the new message may quote the old one. */
    struct error fresh = { .kind = kind };
    va_list values;
    va_start(values, format);
    vsnprintf(fresh.message, sizeof(fresh.message), format, values);
    va_end(values);
    *err = fresh;
}

void error_store_errno(struct error *err, const char *format, ...)
{
    int number = errno;
    char action[sizeof(err->message) - 128];
    va_list values;
    va_start(values, format);
    vsnprintf(action, sizeof(action), format, values);
    va_end(values);
    error_store(err, ERROR_HOST, "%s: %s", action, strerror(number));
    err->number = number;
}

void error_store_recovery(struct error *err, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(err->recovery, sizeof(err->recovery), format, values);
    va_end(values);
}
