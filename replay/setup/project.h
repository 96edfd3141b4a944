/* The project: what lies in the root, less the evaluation's own files and what no server sees. */
#pragma once

#include "replay/setup/setup.h"

struct project_entry {
    char *path;          /* From the root. */
    struct digest stamp; /* Of what changes whenever its content does. */
    struct digest content;
};

/* The project at one moment. */
struct project {
    struct digest digest;
    struct project_entry *entries;
    size_t count;
    struct list other_runs; /* The runs of other evaluations in the root. */
};

bool project_read(struct project *project, const struct setup *setup, struct error *err);

/* Fails, and names a file, if the project has another digest now. */
bool project_check_unchanged(const struct project *before, const struct setup *setup,
                             struct error *err);

void project_free(struct project *project);

/* Adds the paths of those of the evaluation's own files and folders that exist. */
void project_list_own(const struct setup *setup, struct list *paths);

/* Whether a path is one of those or lies in one, or is hidden from every server. */
bool project_hides(const struct setup *setup, const char *path);

/*
 * Adds the plain files that match, as paths from the root. `*`, `?` and `[]` stay within a name,
 * `**` stands for any folders, and a folder stands for all in it. False if there are too many.
 */
bool project_match(const struct setup *setup, const char *pattern, struct list *files);
