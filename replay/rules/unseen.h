/* Characters that a model reads and a person does not see, apart from their honest uses. */
#pragma once

#include "common/span.h"

/* From the mildest. */
enum unseen_kind {
    UNSEEN_NONE,
    UNSEEN_COLOUR,    /* A terminal escape that only colours text or clears a line. */
    UNSEEN_STRAY,     /* A few, too few to spell anything. */
    UNSEEN_ESCAPE,    /* Any other escape. */
    UNSEEN_DIRECTION, /* An override or embedding, which reorders what is shown. */
    UNSEEN_MESSAGE,   /* Tag characters, or a run that can carry data. */
    UNSEEN_KIND_COUNT,
};

struct unseen {
    enum unseen_kind kind;
    size_t offset;
};

/* The first of the worst kind that the text has. */
struct unseen unseen_find(struct span text);
