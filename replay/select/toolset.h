/* The tools that a model is offered: one case's own, or those of a file or a server. */
#pragma once

#include "common/json/document.h"
#include "replay/select/arguments.h"
#include "replay/select/records.h"

/* Enough of a digest to tell whether something has changed. */
struct fingerprint {
    char hex[17];
};

struct fingerprint fingerprint_of(const struct json *value);

/* A zeroed one is empty. */
struct toolset {
    struct document list; /* The MCP definitions. */
    struct fingerprint fingerprint;
    struct roster names;
    struct parameters *parameters; /* One for each name. */
};

/* These note defects, and keep the tools that have none. */
void toolset_read(struct toolset *toolset, struct records *records, const struct json *list);

/* Takes records that are definitions, or results of tools/list. */
void toolset_read_all(struct toolset *toolset, struct records *records);

void toolset_free(struct toolset *toolset);
