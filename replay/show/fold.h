/* Decides which effects a person needs to see: repeats become one, and loading becomes a count. */
#pragma once

#include "replay/calls/effects.h"

/* Of effects that were allowed and not asked for, a call or phase shows this many of a kind. */
#define FOLD_ORDINARY_MAX ((size_t)20)

struct fold_row {
    const struct effect *effect;
    size_t times;
    size_t position; /* Of its first time among the effects. */
};

struct fold {
    struct fold_row *rows; /* In order. */
    size_t count;
    size_t loading; /* Reads that a runtime makes to load itself and its modules. */
    size_t more;    /* Allowed effects past FOLD_ORDINARY_MAX. */
};

/* `arguments` is the call's JSON, or empty. A file that it names is never folded away. */
struct fold fold_effects(const struct effect_batch *effects, struct span arguments);

/* Whether it is a read that a runtime makes to load itself or its modules. */
bool fold_is_loading(const struct effect *effect);

void fold_free(struct fold *fold);
