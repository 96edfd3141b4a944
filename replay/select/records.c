#include "replay/select/records.h"

#include "common/io.h"
#include "common/memory.h"

void records_start(struct records *records, const char *name, struct span bytes,
                   struct defects *defects)
{
    *records = (struct records){ 0 };
    config_start(&records->config, name, bytes, defects);
    struct span text = span_trim(buffer_span(&records->config.text));
    records->is_list = span_starts_with(text, "[");
    if (!records->is_list)
        records->rest = text;
    else if (config_parse_part(&records->config, text))
        records->element = json_first(records->config.root);
}

void records_open(struct records *records, const char *path, struct defects *defects)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    struct error err;
    bool read = io_read_file(path, RECORDS_SIZE_MAX, &bytes, &err);
    records_start(records, path, read ? buffer_span(&bytes) : span_of(""), defects);
    if (!read)
        config_defect(&records->config, NULL, "Name a JSON Lines file of at most 128 MiB.", "%s",
                      err.message);
}

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* Where the line that has `at` ends, with the empty lines after it. */
static size_t end_of_line(struct span text, size_t at)
{
    while (at < text.size && !is_line_end(text.data[at]))
        at++;
    while (at < text.size && is_line_end(text.data[at]))
        at++;
    return at;
}

/* A line; and where that is unfinished, all up to the next line that starts an object. */
static struct span take_record(struct records *records)
{
    struct json_reader *reader = &records->config.reader;
    struct span rest = records->rest;
    size_t size = end_of_line(rest, 0);
    if (!json_parse(reader, span_trim(span_head(rest, size))) && reader->flaw == JSON_ENDS_EARLY) {
        if (records->tape_count == 0 && records->config.defects->total == 0
            && json_parse(reader, rest))
            size = rest.size;
        while (size < rest.size && rest.data[size] != '{')
            size = end_of_line(rest, size);
    }
    records->rest = span_trim(span_skip(rest, size));
    return span_trim(span_head(rest, size));
}

static const struct json *next_value(struct records *records)
{
    const struct json *element = records->element;
    if (element) {
        records->element = json_next(records->config.root, element);
        return element;
    }
    while (records->rest.size > 0) {
        struct span text = take_record(records);
        if (text.size == 0 || !config_parse_part(&records->config, text))
            continue;
        const struct json *root = records->config.root;
        struct json *tape = memory_new(root->extent, sizeof(*tape));
        memcpy(tape, root, root->extent * sizeof(*tape));
        records->tapes = memory_extend(records->tapes, records->tape_count, sizeof(struct json *));
        return records->tapes[records->tape_count++] = tape;
    }
    return NULL;
}

const struct json *records_next(struct records *records)
{
    const struct json *value;
    while ((value = next_value(records))
           && !config_expect(&records->config, value, JSON_OBJECT, "each record"))
        continue;
    return value;
}

const struct json *records_member(struct records *records, const struct json *object,
                                  const char *name, enum json_type type)
{
    const struct json *value = json_member(object, name);
    if (json_is(value, type))
        return value;
    AUTO_FREE char *what = string_format("\"%s\"", name);
    AUTO_FREE char *remedy = string_format("Add it, as %s.", json_type_name(type));
    if (value)
        config_expect(&records->config, value, type, what);
    else
        config_defect(&records->config, object, remedy, "%s is missing", what);
    return NULL;
}

char *records_id(struct records *records, const struct json *record)
{
    const struct json *id = json_member(record, "id");
    if (json_is(id, JSON_NUMBER))
        return span_copy(json_source(id));
    id = records_member(records, record, "id", JSON_STRING);
    return id ? config_string(&records->config, id, "\"id\"") : NULL;
}

void records_free(struct records *records)
{
    for (size_t i = 0; i < records->tape_count; i++)
        free(records->tapes[i]);
    free(records->tapes);
    config_free(&records->config);
    *records = (struct records){ 0 };
}
