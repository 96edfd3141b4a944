/* The grants that an entry's own words ask for. Making one looks at the host, and changes nothing.
 */
#pragma once

#include "common/policy/policy.h"
#include "replay/wrap/known.h"

/* Generous, since a client has bounds of its own and a person may be waiting. */
#define WRAP_MAX_ELAPSED_MS INT64_C(3600000)

struct proposal {
    /* Set these, and zero the rest. */
    const struct stage *stage;
    const struct policy *given; /* By the user's flags. */
    bool read_only;

    struct policy policy;
    char *work; /* Its own working folder, which it may not need. */
    const struct known_server *known;
    struct list flags;         /* Grants that follow the client, as they go into the entry. */
    struct list listing_flags; /* The same, for the stage's folder. */
    struct list home_links;    /* What it names below `~`, which its private HOME must lead to. */
    struct list absent;        /* Paths that it names, and the host lacks. */
    struct list notes;
    bool follows_folder;
};

/* False where it names a path that needs the user's decision. It is complete but for that. */
bool proposal_make(struct proposal *proposal, const struct client_config *config, const char *id,
                   struct error *err);
void proposal_free(struct proposal *proposal);

/* The last step of proposal_make: hides the tokens and policies that its grants would show. */
void proposal_hide(struct proposal *proposal, const struct client_config *config);

/* Adds a note for each path and variable that the proposal has, and a policy lacks. */
void proposal_note_lacking(const struct proposal *proposal, const struct policy *policy,
                           struct list *notes);
