/* The first record of a trace: who ran what, under which policy and which protections. */
#pragma once

#include "common/digest.h"
#include "common/trace/writer.h"
#include "proxy/launch/plan.h"
#include "proxy/package/package.h"

struct header {
    bool speaks_mcp;
    const struct policy *policy; /* As the user gave it. */
    const struct plan *plan;
    const struct package *package;
    const struct list *labels;          /* KEY=VALUE, each key once. */
    const struct digest *target_digest; /* NULL if the target cannot be read. */
    int64_t protections;
    bool workspace_copied;
};

/* For `target_digest`. A large program takes a while, so this is done as the sandbox is built. */
bool header_digest_target(const struct plan *plan, struct digest *digest);

void header_record(struct trace_writer *trace, const struct header *header);
