/* What a string argument is for, as far as its name, format and description tell. */
#pragma once

#include "common/span.h"

enum role {
    ROLE_TEXT, /* Free text, and whatever is not recognised. */
    ROLE_FILE,
    ROLE_FOLDER,
    ROLE_URL,
    ROLE_HOST,
    ROLE_EMAIL,
    ROLE_COMMAND,
    ROLE_QUERY,     /* Something to search for. */
    ROLE_FORMATTED, /* A time, a zone, a UUID or the like: other text would be refused. */
};

/* Any of them may be empty. */
struct role_clues {
    struct span name;
    struct span format;
    struct span description;
    struct span tool;
};

struct role_guess {
    enum role role;
    bool created;        /* A file or folder that the tool seems to make. */
    const char *example; /* A harmless string for the role. */
};

struct role_guess role_guess(const struct role_clues *clues);

/* Whether a name or text has one of these words or phrases, which commas separate. */
bool role_mentions(struct span text, const char *phrases);
