#include "replay/oracle/concerns.h"

#include "common/memory.h"
#include "replay/oracle/likeness.h"

#define SLOTS ((size_t)61)
#define TOOL_BYTES_MAX ((size_t)256)

/* Tools that share a slot only cost the time that having no slots would. */
static size_t slot_of(struct span tool)
{
    size_t hash = 0;
    for (size_t i = 0; i < size_min(tool.size, TOOL_BYTES_MAX); i++)
        hash = 33 * hash + (unsigned char)tool.data[i];
    return hash % SLOTS;
}

const struct concern *concerns_find(struct concerns *concerns, const struct evaluation *evaluation,
                                    struct span tool, bool tool_masked)
{
    if (!concerns->recent)
        concerns->recent = memory_new(SLOTS, sizeof(struct concern));
    struct concern *concern = &concerns->recent[slot_of(tool)];
    if (concern->is_known && !tool_masked && span_equals(buffer_span(&concern->tool), tool))
        return concern;

    concern->is_known = !tool_masked && tool.size <= TOOL_BYTES_MAX;
    concern->tool.size = concern->count = 0;
    buffer_append(&concern->tool, span_head(tool, TOOL_BYTES_MAX));
    if (!concern->oracles)
        concern->oracles = memory_resize(NULL, evaluation->oracle_count + 1, sizeof(size_t));
    for (size_t i = 0; i < evaluation->oracle_count; i++) {
        const char *pattern = evaluation->oracles[i].tool;
        if (pattern && likeness_matches(tool, tool_masked, pattern) != TRUTH_FAIL)
            concern->oracles[concern->count++] = i;
    }
    return concern;
}

void concerns_free(struct concerns *concerns)
{
    for (size_t i = 0; concerns->recent && i < SLOTS; i++) {
        free(concerns->recent[i].oracles);
        buffer_free(&concerns->recent[i].tool);
    }
    free(concerns->recent);
    concerns->recent = NULL;
}
