/* Text blocks that only repeat a reply's structuredContent, or a part of it. */
#pragma once

#include "common/json/reader.h"

/* A reply with more blocks is taken to have no twins. */
#define TWINS_MAX ((size_t)1000)

struct twin {
    const struct json *string; /* The block's `text`, in the reply. */
    size_t block;              /* Its position in `content`. */
    struct buffer pointer;     /* To what it repeats, from the body. */
    const struct json *parsed; /* NULL where it repeats a string, without quotes. */
    struct buffer text;
    struct json_reader reader;
};

/* A zeroed one is empty. Without structuredContent, a lone text block is the body's twin. */
struct twins {
    struct twin *items; /* In the order of the blocks. */
    size_t count;
    size_t blocks; /* Text blocks, twins or not. */
};

/* Servers repeat the whole, one member, or in each block one element of a member. */
void twins_find(struct twins *twins, const struct json *reply);

void twins_free(struct twins *twins);

const struct json *reply_structure(const struct json *reply);

/* Whether a reply has text that says more than its body. */
bool reply_has_own_text(const struct json *reply);
