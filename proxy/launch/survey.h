/* A breadth-first walk over folders, with a budget. It follows no link. */
#pragma once

#include "common/list.h"

struct survey_entry {
    const char *path;
    const char *name;
    unsigned char type; /* DT_DIR, DT_LNK and so on. */
};

struct survey {
    /* Returns whether a folder is to be entered. */
    bool (*visit)(void *context, const struct survey_entry *entry);
    /* Hears of a folder that is there but cannot be read, or is too deep. May be NULL. */
    void (*blocked)(void *context, const char *folder);
    void *context;
    int64_t budget;
};

/*
 * Installed trees come last, so that they cannot use up the budget for what people wrote.
 * Returns the first folder that the budget did not cover, for the caller to free; or NULL.
 */
char *survey_run(struct survey survey, const struct list *roots);

/* Whether an entry of this folder could have a path that is too long for the kernel to take. */
bool survey_is_too_deep(const char *folder);

/* Visits all that the roots themselves hold, whatever the budget, and goes no deeper. */
void survey_tops(struct survey survey, const struct list *roots);
