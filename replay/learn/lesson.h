/*
 * `policy learn`: what traces show a server to need. A thing is learned only if a record says that
 * it was allowed and the trace's own policy grants it, so a draft never exceeds the recorded ones.
 */
#pragma once

#include "replay/policy/readable.h"
#include "replay/policy/refusals.h"

/* Of each list. A policy file with a longer one would not load. */
#define LESSON_ITEMS_MAX ((size_t)4096)

/* A zeroed one is ready. */
struct lesson {
    struct policy needs; /* Only its lists, paths, bounds and limits; a number of 0 is unset. */
    struct list tools;   /* Entries, as JSON. */
    struct list commands;
    struct list doubts; /* What the reader of the draft must know. */
    struct refusals refused;
    size_t traces;
    size_t calls; /* That reached a server. */
};

bool lesson_add_trace(struct lesson *lesson, const char *path, struct error *err);

/* Writes a policy that loads. `known` gives the values of variables, which traces lack. */
bool lesson_write(struct lesson *lesson, const struct policy *known, struct readable *draft,
                  struct error *err);

PRINTF_LIKE(2) void lesson_doubt(struct lesson *lesson, const char *format, ...);
void lesson_free(struct lesson *lesson);
