#include "common/json/pointer.h"

bool json_pointer_is_valid(struct span pointer)
{
    for (size_t i = 0; i < pointer.size; i++)
        if (pointer.data[i] == '~' && (i + 1 == pointer.size || (pointer.data[i + 1] | 1) != '1'))
            return false;
    return pointer.size == 0 || pointer.data[0] == '/';
}

bool json_pointer_step(struct span *pointer, struct buffer *step)
{
    if (pointer->size == 0)
        return false;
    buffer_clear(step);
    size_t i = 1;
    for (; i < pointer->size && pointer->data[i] != '/'; i++) {
        if (pointer->data[i] == '~')
            buffer_append_byte(step, pointer->data[++i] == '0' ? '~' : '/');
        else
            buffer_append_byte(step, pointer->data[i]);
    }
    *pointer = span_skip(*pointer, i);
    return true;
}

void json_pointer_append(struct buffer *pointer, struct span step)
{
    buffer_append_byte(pointer, '/');
    for (size_t i = 0; i < step.size; i++) {
        if (step.data[i] == '~' || step.data[i] == '/')
            buffer_append_string(pointer, step.data[i] == '~' ? "~0" : "~1");
        else
            buffer_append_byte(pointer, step.data[i]);
    }
}

bool json_pointer_index(struct span step, size_t *index)
{
    int64_t count;
    if (!span_to_count(step, &count) || (step.size > 1 && step.data[0] == '0'))
        return false;
    *index = (size_t)count;
    return true;
}

/* As json_pointer_step, but a step that has no escape stays where it is. */
static struct span take_step(struct span *pointer, struct buffer *scratch)
{
    size_t end = 1;
    while (end < pointer->size && pointer->data[end] != '/' && pointer->data[end] != '~')
        end++;
    if (end < pointer->size && pointer->data[end] == '~') {
        json_pointer_step(pointer, scratch);
        return buffer_span(scratch);
    }
    struct span step = { pointer->data + 1, end - 1 };
    *pointer = span_skip(*pointer, end);
    return step;
}

const struct json *json_at(const struct json *root, struct span pointer)
{
    if (!json_pointer_is_valid(pointer))
        return NULL;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    while (root && pointer.size > 0) {
        struct span step = take_step(&pointer, &scratch);
        size_t index;
        if (json_is(root, JSON_ARRAY) && json_pointer_index(step, &index))
            root = json_element(root, index);
        else
            root = json_member_named(root, step);
    }
    return root;
}
