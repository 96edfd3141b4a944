/* Changes parts of a JSON file that a person keeps, and leaves every other byte as it is. */
#pragma once

#include "common/json/config.h"
#include "common/list.h"

struct editor {
    struct config config; /* Its tokens lie in a strict copy, without comments. */
    struct buffer text;   /* In UTF-8, without a byte-order mark. */
    size_t encoding;
    struct edit *edits;
    size_t edit_count;
    size_t strict_offset; /* A place that is known in both. */
    size_t text_offset;
};

/* Call editor_free whether or not this works. */
bool editor_parse(struct editor *editor, const char *name, struct span bytes,
                  struct defects *defects);
void editor_free(struct editor *editor);

/* Edits name places among the tokens, and must not overlap. At one place, they keep their order. */
void editor_insert(struct editor *editor, const char *place, struct span text);
void editor_replace(struct editor *editor, const struct json *token, struct span text);

/*
 * These two add JSON text to a list or an object, laid out as its neighbours are. `item` is an
 * element or a key.
 */
void editor_prepend(struct editor *editor, const struct json *container, const struct list *items);
void editor_add_after(struct editor *editor, const struct json *container, const struct json *item,
                      struct span text);

/* Undoes either of them, for the items from `first` to `last`. Comments among those stay. */
void editor_remove(struct editor *editor, const struct json *container, const struct json *first,
                   const struct json *last);

/* Appends the edited file, in the encoding that it had. */
void editor_write(struct editor *editor, struct buffer *out);
