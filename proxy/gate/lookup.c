#include "proxy/gate/lookup.h"

#include "common/memory.h"

static bool is_plain(const struct tool_rule *rule)
{
    return !strchr(rule->pattern, '*');
}

static int compare_rules(const void *a, const void *b, void *lookup)
{
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    const struct tool_rule *rules = ((const struct lookup *)lookup)->rules;
    int order = span_compare(span_of(rules[first].pattern), span_of(rules[second].pattern));
    return order ? order : (first > second) - (first < second);
}

struct lookup lookup_make(const struct policy *policy)
{
    struct lookup lookup = { .rules = policy->tools,
                             .order = memory_new(policy->tool_count, sizeof(size_t)) };
    for (size_t i = 0; i < policy->tool_count; i++)
        if (is_plain(&policy->tools[i]))
            lookup.order[lookup.count++] = i;
    lookup.plain_count = lookup.count;
    qsort_r(lookup.order, lookup.plain_count, sizeof(size_t), compare_rules, &lookup);
    for (size_t i = 0; i < policy->tool_count; i++)
        if (!is_plain(&policy->tools[i]))
            lookup.order[lookup.count++] = i;
    return lookup;
}

void lookup_free(struct lookup *lookup)
{
    free(lookup->order);
}

static const char *pattern_at(const struct lookup *lookup, size_t place)
{
    return lookup->rules[lookup->order[place]].pattern;
}

struct lookup_search lookup_start(const struct lookup *lookup, struct span name)
{
    size_t low = 0;
    for (size_t high = lookup->plain_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (span_compare(span_of(pattern_at(lookup, middle)), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct lookup_search){ lookup, name, low, lookup->plain_count };
}

size_t lookup_next(struct lookup_search *search)
{
    const struct lookup *lookup = search->lookup;
    while (search->pattern < lookup->count
           && !span_matches(search->name, pattern_at(lookup, search->pattern)))
        search->pattern++;
    bool has_plain = search->plain < lookup->plain_count
        && span_is(search->name, pattern_at(lookup, search->plain));
    size_t plain = has_plain ? lookup->order[search->plain] : LOOKUP_END;
    size_t pattern = search->pattern < lookup->count ? lookup->order[search->pattern] : LOOKUP_END;
    search->plain += plain < pattern;
    search->pattern += pattern < plain;
    return size_min(plain, pattern);
}
