/* What `init` prints once it has written a draft. */
#pragma once

#include "replay/init/document.h"

struct init_summary {
    const struct init_document *document;
    const char *folder; /* As it was typed. */
    bool needs_trust;
};

void init_print_text(const struct init_summary *summary);
void init_print_json(const struct init_summary *summary);
