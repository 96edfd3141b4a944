#include "replay/select/roster.h"

size_t roster_find(const struct roster *roster, struct span name)
{
    size_t number = numbering_get(&roster->numbers, name);
    return number > 0 ? number - 1 : ROSTER_ABSENT;
}

size_t roster_add(struct roster *roster, struct span name)
{
    size_t *number = numbering_place(&roster->numbers, name);
    if (*number == 0) {
        list_take(&roster->names, span_copy(name));
        *number = roster->names.count;
    }
    return *number - 1;
}

void roster_free(struct roster *roster)
{
    numbering_free(&roster->numbers);
    list_free(&roster->names);
    *roster = (struct roster){ 0 };
}
