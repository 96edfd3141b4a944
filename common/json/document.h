/* JSON text together with its tape, for a value that must outlive where it came from. */
#pragma once

#include "common/json/reader.h"
#include "common/json/writer.h"

/* A zeroed one is empty. It may be moved. */
struct document {
    struct buffer text;
    struct json_reader reader;
    const struct json *root;
};

/* Parses `text` as it now is. NULL where that is no JSON. */
static inline const struct json *document_parse(struct document *document)
{
    return document->root = json_parse(&document->reader, buffer_span(&document->text));
}

/* Empties it, and gives a writer for its text. */
static inline struct json_writer document_begin(struct document *document)
{
    document->root = NULL;
    buffer_clear(&document->text);
    return (struct json_writer){ .out = &document->text };
}

static inline void document_free(struct document *document)
{
    buffer_free(&document->text);
    json_reader_free(&document->reader);
    document->root = NULL;
}
