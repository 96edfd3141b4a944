/* Writes a policy for people to read and edit: one item to a line, with comments. */
#pragma once

#include "common/json/value.h"
#include "common/list.h"

/* A zeroed one is ready. Nothing that it is given can end a comment or a string. */
struct readable {
    struct buffer text;
    struct buffer waiting; /* Comments, which go after the comma of what precedes them. */
    size_t depth;
    bool after_value;
};

/* One line of comment, above whatever comes next. */
PRINTF_LIKE(2) void readable_comment(struct readable *file, const char *format, ...);

/* `key` is NULL at the top and inside a list. The brackets are '{' or '[', and '}' or ']'. */
void readable_open(struct readable *file, const char *key, char bracket);
void readable_close(struct readable *file, char bracket);

/* Text that is valid JSON on one line. */
void readable_source(struct readable *file, const char *key, struct span json);

void readable_string(struct readable *file, const char *key, const char *string);
void readable_integer(struct readable *file, const char *key, int64_t number);

/* Writes nothing for an empty list. */
void readable_list(struct readable *file, const char *key, const struct list *list);

void readable_free(struct readable *file);

/* A JSON string that is safe to show and to paste, for the caller to free. */
char *readable_quote(const char *string);
