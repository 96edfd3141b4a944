/* The message inside a `message` record, whether it is there as JSON or in base64. */
#pragma once

#include "common/json/reader.h"
#include "common/trace/record.h"

/* A zeroed one is ready for use. */
struct embedded {
    struct buffer bytes;
    struct json_reader reader;
};

/*
 * The record's member `name`, such as "msg", valid until the next call; or NULL. It may have
 * duplicate keys, since a refused message is worth showing too.
 */
const struct json *embedded_read(struct embedded *embedded, const struct json *fields,
                                 const char *name);

/* The same for the "msg" of a `message` record. */
static inline const struct json *embedded_message(struct embedded *embedded,
                                                  const struct trace_record *record)
{
    return record->msg ?: embedded_read(embedded, record->fields, "msg");
}

void embedded_free(struct embedded *embedded);

/* Whether the record says that its message went on to its peer. */
bool embedded_passed(const struct json *fields);

/* Whether the record starts a call. `message` is its "msg". */
bool embedded_is_call(const struct json *fields, const struct json *message);
