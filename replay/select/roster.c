#include "replay/select/roster.h"

#include "common/memory.h"

#include <search.h>

/* A balanced tree, because no choice of names can make it slow. */
struct node {
    struct span name;
    size_t number;
};

static int compare_nodes(const void *a, const void *b)
{
    return span_compare(((const struct node *)a)->name, ((const struct node *)b)->name);
}

size_t roster_find(const struct roster *roster, struct span name)
{
    struct node **found = tfind(&(struct node){ .name = name }, &roster->tree, compare_nodes);
    return found ? (*found)->number : ROSTER_ABSENT;
}

size_t roster_add(struct roster *roster, struct span name)
{
    size_t number = roster_find(roster, name);
    if (number != ROSTER_ABSENT)
        return number;
    number = roster->names.count;
    list_take(&roster->names, span_copy(name));
    struct node *node = memory_new(1, sizeof(*node));
    *node = (struct node){ { roster->names.items[number], name.size }, number };
    if (!tsearch(node, &roster->tree, compare_nodes))
        memory_fail();
    return number;
}

void roster_free(struct roster *roster)
{
    tdestroy(roster->tree, free);
    list_free(&roster->names);
    *roster = (struct roster){ 0 };
}
