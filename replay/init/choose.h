/* Which of a server's tools the user lets a draft call. `tools` is a list of definitions. */
#pragma once

#include "common/error.h"
#include "common/json/value.h"
#include "common/list.h"

/* Appends a numbered line for each tool, safe to show. */
void init_describe_tools(const struct json *tools, struct buffer *out);

/* Adds the tools that a name or `*` pattern matches. False if it matches none. */
bool init_choose_matching(const struct json *tools, const char *pattern, struct list *chosen,
                          struct error *err);

/* The same for what was typed at the prompt: numbers, ranges such as 2-5, names and patterns. */
bool init_choose_typed(const struct json *tools, struct span line, struct list *chosen,
                       struct error *err);

/* Asks on the terminal until the answer can be read. An empty one chooses nothing. */
void init_choose_at_prompt(const struct json *tools, struct list *chosen);
