/*
 * Errors as values. Each setter returns false, so a failing function ends with
 * `return error_set(...)`. Only `main` prints an error and turns its kind into an exit status.
 */
#pragma once

#include "common/base.h"

enum error_kind {
    ERROR_HOST,         /* The host, the server's start or an outside service failed. */
    ERROR_USAGE,        /* The command line is wrong. */
    ERROR_DEFECTS,      /* A file that a person wrote has defects. */
    ERROR_INVALID,      /* Evidence was altered or cannot be read. */
    ERROR_NOT_FOUND,    /* The command to confine does not exist. */
    ERROR_NOT_RUNNABLE, /* It exists, but cannot be run. */
};

struct error {
    enum error_kind kind;
    int number; /* The errno behind it, or 0. */
    char message[2048];
    char recovery[1024];
};

PRINTF_LIKE(3) void error_store(struct error *err, enum error_kind kind, const char *format, ...);
PRINTF_LIKE(2) void error_store_errno(struct error *err, const char *format, ...);
PRINTF_LIKE(2) void error_store_recovery(struct error *err, const char *format, ...);

/* Macros around a plain function, so that compilers and analysers see the false. */
static inline bool error_failed(void)
{
    return false;
}

/* Takes (err, kind, format, ...). */
#define error_set(...) (error_store(__VA_ARGS__), error_failed())

/* Takes (err, format, ...): a failure of the host, followed by what errno says. */
#define error_errno(...) (error_store_errno(__VA_ARGS__), error_failed())

/* Takes (err, format, ...): adds the remedy to an error that is already set. */
#define error_advise(...) (error_store_recovery(__VA_ARGS__), error_failed())

/* Changes the kind of an error that is already set. */
static inline bool error_recast(struct error *err, enum error_kind kind)
{
    err->kind = kind;
    return false;
}
