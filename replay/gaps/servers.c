#include "replay/gaps/servers.h"

#include "common/memory.h"

char *servers_tool_pattern(const struct json *item)
{
    const struct json *name = json_member(item, "name");
    return json_copy_text(name ? name : item);
}

/* A step may leave its server out only where one alone allows its tool. */
static bool takes(const struct json *entry, const struct step *step)
{
    if (step->server)
        return json_text_is(json_member(entry, "interfaceId"), step->server);
    const struct json *tools = json_member(entry, "tools");
    JSON_EACH (item, json_is(tools, JSON_ARRAY) ? tools : NULL) {
        AUTO_FREE char *pattern = servers_tool_pattern(item);
        if (pattern && span_matches(span_of(step->tool), pattern))
            return true;
    }
    return false;
}

const struct json **servers_identify(const struct json *registry, const struct transcript *trial)
{
    const struct json **entries = memory_new(trial->traces + 1, sizeof(void *));
    for (size_t i = 0; i < trial->steps->count; i++) {
        const struct subject *call = transcript_step(trial, i);
        if (!call || entries[call->trace])
            continue;
        JSON_EACH (entry, registry)
            if (takes(entry, &trial->steps->items[i]))
                entries[call->trace] = entry;
    }
    return entries;
}
