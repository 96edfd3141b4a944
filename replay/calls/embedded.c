#include "replay/calls/embedded.h"

const struct json *embedded_read(struct embedded *embedded, const struct json *fields,
                                 const char *name)
{
    const struct json *plain = json_member(fields, name);
    struct span bytes;
    if (plain || !json_member_bytes(fields, name, &embedded->bytes, &bytes))
        return plain;
    embedded->reader.allow_duplicates = true;
    return json_parse(&embedded->reader, bytes);
}

void embedded_free(struct embedded *embedded)
{
    buffer_free(&embedded->bytes);
    json_reader_free(&embedded->reader);
}

bool embedded_passed(const struct json *fields)
{
    return record_action_passes(json_member(fields, "action"));
}

bool embedded_is_call(const struct json *fields, const struct json *message)
{
    return json_text_is(json_member(message, "method"), "tools/call")
        && json_text_is(json_member(fields, "from"), "client");
}
