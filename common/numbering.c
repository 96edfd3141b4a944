#include "common/numbering.h"

#include "common/memory.h"

#include <search.h>

/* The name's bytes follow it, in the same allocation. */
struct named {
    struct span name;
    size_t number;
};

static int compare_entries(const void *left, const void *right)
{
    return span_compare(((const struct named *)left)->name, ((const struct named *)right)->name);
}

static struct named *find(const struct numbering *numbering, struct span name)
{
    struct named **found =
        tfind(&(struct named){ .name = name }, &numbering->tree, compare_entries);
    return found ? *found : NULL;
}

size_t numbering_get(const struct numbering *numbering, struct span name)
{
    const struct named *entry = find(numbering, name);
    return entry ? entry->number : 0;
}

size_t *numbering_place(struct numbering *numbering, struct span name)
{
    struct named *entry = find(numbering, name);
    if (entry)
        return &entry->number;
    entry = memory_new(1, sizeof(*entry) + name.size);
    entry->name = (struct span){ (const char *)(entry + 1), name.size };
    if (name.size > 0)
        memcpy(entry + 1, name.data, name.size);
    if (!tsearch(entry, &numbering->tree, compare_entries))
        memory_fail();
    return &entry->number;
}

void numbering_free(struct numbering *numbering)
{
    tdestroy(numbering->tree, free);
    numbering->tree = NULL;
}
