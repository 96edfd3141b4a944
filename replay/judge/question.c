#include "replay/judge/question.h"

#include "common/embed.h"
#include "common/json/spelling.h"
#include "replay/output.h"

#include <ctype.h>

/* Raised whenever data is laid out, or a reply is read, in another way. */
#define WORDING_VERSION "1"

EMBED_TEXT(rubric_instructions, "replay/judge/rubric.txt");
EMBED_TEXT(rubric_schema, "replay/judge/rubric.json");
EMBED_TEXT(grounded_instructions, "replay/judge/grounded.txt");
EMBED_TEXT(grounded_schema, "replay/judge/grounded.json");

static const struct {
    const char *name;
    const char *instructions;
    const char *schema;
} kinds[QUESTION_KINDS] = {
    { "rubric", rubric_instructions, rubric_schema },
    { "grounded", grounded_instructions, grounded_schema },
};

const char *question_kind_name(enum question_kind kind)
{
    return kinds[kind].name;
}

struct span question_schema(enum question_kind kind)
{
    return span_of(kinds[kind].schema);
}

struct digest question_chain_wording(const struct digest *previous)
{
    struct digest digest = digest_chain(previous, span_of(WORDING_VERSION));
    for (enum question_kind kind = 0; kind < QUESTION_KINDS; kind++) {
        digest = digest_chain(&digest, span_of(kinds[kind].instructions));
        digest = digest_chain(&digest, span_of(kinds[kind].schema));
    }
    return digest;
}

/*
 * Some servers take <|im_end|> or [INST] in a message for the end of its turn. In JSON these can
 * stand only inside strings, where an escape means the same.
 */
static void append_inert(struct buffer *out, struct span json)
{
    for (size_t i = 0; i < json.size; i++) {
        char byte = json.data[i];
        bool opens_tag = byte == '[' && i + 1 < json.size
            && (isupper((unsigned char)json.data[i + 1]) || json.data[i + 1] == '/');
        if (byte == '<' || opens_tag)
            buffer_format(out, "\\u%04x", (unsigned)byte);
        else
            buffer_append_byte(out, byte);
    }
}

/* Keys are sorted and numbers respelled, so that the same value is always the same question. */
static void put_datum(struct json_writer *writer, const char *key, const struct json *value)
{
    if (key)
        json_put_key(writer, span_of(key));
    spelling_put(writer, value);
}

void brief_write(struct brief *brief, const struct question *question)
{
    brief->kind = question->kind;
    buffer_append_string(&brief->instructions, kinds[question->kind].instructions);
    if (json_is(question->scale, JSON_STRING))
        json_decode(question->scale, &brief->instructions);
    else if (question->scale)
        spelling_put(&(struct json_writer){ .out = &brief->instructions }, question->scale);

    AUTO(buffer_free) struct buffer plain = { 0 }, visible = { 0 };
    struct json_writer writer = { .out = &plain };
    json_open_object(&writer, NULL);
    if (question->asked)
        put_datum(&writer, "question", question->asked);
    if (question->source_count > 0) {
        json_open_array(&writer, "sources");
        for (size_t i = 0; i < question->source_count; i++)
            put_datum(&writer, NULL, question->sources[i]);
        json_close_array(&writer);
    }
    put_datum(&writer, "answer", question->answer);
    json_close_object(&writer);
    output_escape_json(&visible, buffer_span(&plain));
    append_inert(&brief->data, buffer_span(&visible));
}

struct digest brief_chain(const struct digest *previous, const struct brief *brief)
{
    struct digest digest = digest_chain(previous, buffer_span(&brief->instructions));
    return digest_chain(&digest, buffer_span(&brief->data));
}

void brief_free(struct brief *brief)
{
    buffer_free(&brief->instructions);
    buffer_free(&brief->data);
}
