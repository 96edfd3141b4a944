/* Decides which of a run's values are secret, and keeps them out of every record. */
#pragma once

#include "common/mask/secrets.h"
#include "common/privacy.h"
#include "common/trace/writer.h"
#include "proxy/launch/plan.h"

struct privacy {
    struct secrets secrets;
    struct masker masker;
};

/* Call it before the header. It adds a notice to the plan for each value too short to mask. */
void privacy_guard(struct privacy *privacy, struct plan *plan, struct trace_writer *trace);
void privacy_free(struct privacy *privacy);
