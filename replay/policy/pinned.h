/* Writes pins into a policy file's text, and leaves every other byte, comments included. */
#pragma once

#include "common/buffer.h"
#include "common/digest.h"

struct pin_entry {
    char *name;
    struct digest digest;
    struct buffer definition; /* JSON. */
};

struct pin_entries {
    struct pin_entry *items;
    size_t count;
};

/* Appends a tool's entry in `tools`. */
void policy_append_pinned(struct buffer *out, const struct pin_entry *pin);

/* `text` is a sound policy in UTF-8. Each entry that names a tool gets its pin, or one is added. */
void policy_edit_pins(struct span text, const struct pin_entries *pins, struct buffer *out);
