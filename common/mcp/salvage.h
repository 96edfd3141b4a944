/*
 * Finds the top-level id of a line that cannot be parsed or held, in constant memory, so that the
 * request behind it can be failed at once. The result decides nothing but who gets that error.
 */
#pragma once

#include "common/mcp/message.h"

/* A zeroed one is ready for the first byte of a line. */
struct salvage {
    bool has_method;
    bool has_answer; /* A "result" or an "error". */
    char id[MESSAGE_ID_MAX + 1];
    size_t id_size; /* Past MESSAGE_ID_MAX where it did not fit. */

    size_t depth;
    bool in_string;
    bool after_backslash;
    bool in_value;
    bool in_id;
    char key[8];
    size_t key_size;
};

void salvage_feed(struct salvage *salvage, struct span bytes);

/* The id, parsed by `reader`; NULL unless a valid one was seen whole. */
const struct json *salvage_id(const struct salvage *salvage, struct json_reader *reader);
