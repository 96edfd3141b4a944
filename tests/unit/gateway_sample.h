/* Routes and destinations for the gateway's tests, written as text. */
#pragma once

#include "common/memory.h"
#include "supervisor/gateway/routes.h"
#include "tests/unit/support/test.h"

/* A span of a string literal, which may hold NULs. */
#define BYTES(literal) ((struct span){ literal, sizeof(literal) - 1 })

static inline struct list sample_words(const char *text)
{
    struct list words = { 0 };
    for (struct span word, rest = span_of(text); span_split(&rest, ' ', &word);)
        list_take(&words, span_copy(word));
    return words;
}

static inline struct routes sample_routes(const char *hosts)
{
    AUTO(list_free) struct list words = sample_words(hosts);
    struct routes routes = { 0 };
    struct error err = { 0 };
    ck_assert_msg(routes_load(&routes, &words, &err), "%s", err.message);
    return routes;
}

static inline struct destination sample_destination(const char *text)
{
    struct destination destination;
    ck_assert_msg(destination_read(span_of(text), &destination), "%s", text);
    return destination;
}
