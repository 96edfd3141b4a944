/*
 * Fills one of our own templates from JSON. No value reaches the output but through an escaper.
 *
 *   {{name}}                the value, through `plain`
 *   {{*name}}               the value, through `quoted`
 *   {{#name}}...{{/name}}   once for each element of a list, or once unless it is empty, 0 or false
 *   {{^name}}...{{/name}}   once where that would be never
 *   {{>name}}               the block {{=name}}...{{/name}}, from anywhere in the template
 *   {{&name}}               whatever `insert` appends
 *
 * A name is sought from the innermost element outwards, and `.` is that element. A line that holds
 * only the start or end of a block is left out.
 */
#pragma once

#include "common/json/value.h"

struct template
{
    const char *text;
    void (*plain)(struct buffer * out, struct span text);
    void (*quoted)(struct buffer * out, struct span text);
    void (*insert)(void *context, struct span name);
    void *context;
};

void template_fill(const struct template *template, const struct json *values, struct buffer *out);
