#include "common/list.h"

#include "common/memory.h"

void list_take(struct list *list, char *owned)
{
    list->items = memory_extend(list->items, list->count + 1, sizeof(char *));
    list->items[list->count++] = owned;
    list->items[list->count] = NULL;
}

void list_add(struct list *list, const char *string)
{
    list_take(list, string_copy(string));
}

void list_unite(struct list *list, const char *string)
{
    if (!list_has(list, string))
        list_add(list, string);
}

void list_unite_all(struct list *list, const struct list *others)
{
    for (size_t i = 0; i < others->count; i++)
        list_unite(list, others->items[i]);
}

bool list_has(const struct list *list, const char *string)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], string) == 0)
            return true;
    return false;
}

bool list_matches(const struct list *list, struct span name)
{
    for (size_t i = 0; i < list->count; i++)
        if (span_matches(name, list->items[i]))
            return true;
    return false;
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void list_sort(struct list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(char *), compare_items);
}

void list_free(struct list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct list){ 0 };
}
