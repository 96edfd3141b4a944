/* The text of a drafted evaluation, and of its requirements. Nothing here does I/O. */
#pragma once

#include "replay/init/entry.h"
#include "replay/init/plan.h"

#define INIT_REQUIREMENTS "requirements.md"

struct init_document {
    struct init_entry entry;
    const char *folder; /* The evaluation's: absolute and free of links. */
    const struct init_plan *plan;
    const struct list *review; /* Lines for a comment on the registry, unsafe to show. */
};

void init_write_evaluation(const struct init_document *document, struct buffer *out);
void init_write_requirements(const struct init_plan *plan, struct buffer *out);
