/* The first record of a trace: who ran what, under which policy and which protections. */
#pragma once

#include "common/trace/writer.h"
#include "proxy/launch/plan.h"
#include "proxy/package/package.h"

struct header {
    bool speaks_mcp;
    const struct policy *policy; /* As the user gave it. */
    const struct plan *plan;
    const struct package *package;
    const struct list *labels; /* KEY=VALUE, each key once. */
    int64_t protections;
    bool workspace_copied;
};

void header_record(struct trace_writer *trace, const struct header *header);

/* Adds the names of the protections in force, given those that depend on the host. */
void header_list_protections(int64_t protections, struct list *names);
