/* A list of C strings that it owns. It ends with NULL, so it can serve as an argv. */
#pragma once

#include "common/span.h"

struct list {
    char **items;
    size_t count;
};

void list_take(struct list *list, char *owned);
void list_add(struct list *list, const char *string);

/* Adds the string unless the list has it. */
void list_unite(struct list *list, const char *string);
void list_unite_all(struct list *list, const struct list *others);

bool list_has(const struct list *list, const char *string);

/* Whether any item, read as a `*` pattern, matches the name. */
bool list_matches(const struct list *list, struct span name);

void list_sort(struct list *list);
void list_free(struct list *list);
