/* The first record of a trace, for those who need no more of it. */
#pragma once

#include "common/disk.h"
#include "common/trace/reader.h"

/* Opens a zeroed reader. The header's fields last until it is closed. NULL if there are none. */
static inline const struct json *header_read(struct trace_reader *reader, const char *path)
{
    struct trace_record header;
    AUTO(disk_check_error) struct error unreadable = { 0 };
    return trace_reader_open(reader, path, &unreadable) && trace_read(reader, &header, &unreadable)
        ? header.fields
        : NULL;
}
