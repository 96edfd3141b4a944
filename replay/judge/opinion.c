#include "replay/judge/opinion.h"

#include "common/json/number.h"
#include "common/text.h"
#include "common/utf8.h"
#include "replay/model/client.h"

#include <ctype.h>

#define CLAIMS_MAX ((size_t)200)
#define WORDS_MAX KIB

void opinion_withhold(struct opinion *opinion, enum opinion_state state, const char *reason)
{
    opinion_free(opinion);
    buffer_append_string(&opinion->words, reason);
    opinion->state = state;
    opinion->reason = buffer_string(&opinion->words);
}

static struct span brief_text(const struct json *string, struct buffer *scratch)
{
    struct span head = span_head(json_text(string, scratch), WORDS_MAX);
    return span_head(head, utf8_whole_size(head));
}

/*
 * Puts one space on each side of every word and every other byte. A search then ignores how the
 * text was wrapped, and never finds a part of a word. Returns whether it has more than punctuation.
 */
static bool append_tokens(struct buffer *out, struct span text)
{
    bool in_word = false, has_substance = false;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        bool goes_on = in_word && isalnum(byte);
        in_word = isalnum(byte);
        has_substance |= in_word || byte >= 0x80;
        if (isspace(byte))
            continue;
        if (!goes_on)
            buffer_append_byte(out, ' ');
        buffer_append_byte(out, (char)byte);
    }
    buffer_append_byte(out, ' ');
    return has_substance;
}

/* A line for each string in a value, and one for the value as JSON. */
static void append_texts(struct buffer *out, const struct json *value)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (!json_is(value, JSON_STRING)) {
        json_put_value(&(struct json_writer){ .out = &scratch }, NULL, value);
        append_tokens(out, buffer_span(&scratch));
        buffer_append_byte(out, '\n');
    }
    for (size_t i = 0; i < value->extent; i++) {
        if (!json_is(&value[i], JSON_STRING))
            continue;
        append_tokens(out, json_text(&value[i], &scratch));
        buffer_append_byte(out, '\n');
    }
}

static bool is_quoted(const struct buffer *texts, struct span quote)
{
    AUTO(buffer_free) struct buffer tokens = { 0 };
    return append_tokens(&tokens, quote) && span_contains(buffer_span(texts), buffer_span(&tokens));
}

static void read_grade(struct opinion *opinion, const struct json *reply)
{
    const struct json *score = json_member(reply, "score");
    double value = json_to_double(score);
    if (!json_is(score, JSON_NUMBER) || value < 0 || value > 1) {
        opinion_withhold(opinion, OPINION_UNUSABLE, "the judge's reply has no score from 0 to 1");
        return;
    }
    AUTO(buffer_free) struct buffer scratch = { 0 };
    buffer_append(&opinion->words, brief_text(json_member(reply, "reason"), &scratch));
    opinion->state = OPINION_GIVEN;
    opinion->score = value > 0 ? value : 0; /* Never -0. */
    opinion->reason = buffer_string(&opinion->words);
}

enum support {
    CONTRADICTED,
    UNSUPPORTED,
    SUPPORTED,
    SUPPORT_KINDS,
};

static const char *const support_names[] = { "contradicted", "unsupported", "supported" };

/* SUPPORT_KINDS where it is no claim. */
static enum support put_claim(struct json_writer *writer, const struct json *claim,
                              const struct buffer *sources)
{
    enum support support = 0;
    while (support < SUPPORT_KINDS
           && !json_text_is(json_member(claim, "verdict"), support_names[support]))
        support++;
    if (support == SUPPORT_KINDS || !json_is(json_member(claim, "claim"), JSON_STRING))
        return SUPPORT_KINDS;

    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *quote = json_member(claim, "quote");
    bool needs_quote = support != UNSUPPORTED;
    bool is_made_up = needs_quote && !is_quoted(sources, json_text(quote, &scratch));
    if (is_made_up)
        support = UNSUPPORTED;
    json_open_object(writer, NULL);
    json_put_text(writer, "claim", brief_text(json_member(claim, "claim"), &scratch));
    json_put_string(writer, "verdict", support_names[support]);
    if (needs_quote)
        json_put_text(writer, "quote", brief_text(quote, &scratch));
    if (is_made_up)
        json_put_boolean(writer, "quoteNotFound", true);
    json_close_object(writer);
    return support;
}

static void read_claims(struct opinion *opinion, const struct json *reply, const struct json *data)
{
    const struct json *claims = json_member(reply, "claims");
    size_t count = json_count(claims), tally[SUPPORT_KINDS + 1] = { 0 };
    const struct json *first[SUPPORT_KINDS + 1] = { 0 };
    AUTO(buffer_free) struct buffer sources = { 0 }, scratch = { 0 };
    JSON_EACH (source, json_member(data, "sources"))
        append_texts(&sources, source);
    struct json_writer writer = { .out = &opinion->claims };
    json_open_array(&writer, NULL);
    JSON_EACH (claim, count <= CLAIMS_MAX ? claims : NULL) {
        enum support support = put_claim(&writer, claim, &sources);
        if (tally[support]++ == 0)
            first[support] = json_member(claim, "claim");
    }
    json_close_array(&writer);

    if (!json_is(claims, JSON_ARRAY) || tally[SUPPORT_KINDS] > 0) {
        opinion_withhold(opinion, OPINION_UNUSABLE, "the judge's reply is no list of claims");
    } else if (count == 0 || count > CLAIMS_MAX) {
        opinion_withhold(opinion, OPINION_VOID,
                         count ? "the answer has more than 200 claims"
                               : "the judge found no claim in the answer");
    } else {
        opinion->state = OPINION_GIVEN;
        opinion->score = (double)tally[SUPPORTED] / (double)count;
        opinion->contradicted = tally[CONTRADICTED] > 0;
        enum support worst = opinion->contradicted ? CONTRADICTED : UNSUPPORTED;
        buffer_format(&opinion->words, "%zu of %zu claim%s supported", tally[SUPPORTED], count,
                      text_plural(count));
        if (first[worst]) {
            buffer_format(&opinion->words, "; %s: ", support_names[worst]);
            buffer_append(&opinion->words, brief_text(first[worst], &scratch));
        }
        opinion->reason = buffer_string(&opinion->words);
    }
}

void opinion_read(struct opinion *opinion, const struct brief *brief, struct span reply)
{
    AUTO(json_reader_free) struct json_reader of_reply = { 0 }, of_data = { .wrapped = true };
    const struct json *object = model_text_object(reply, &of_reply);
    const struct json *data = json_parse(&of_data, buffer_span(&brief->data));
    AUTO(buffer_free) struct buffer texts = { 0 };
    if (object && data)
        append_texts(&texts, data);

    opinion_free(opinion);
    if (!object || !data)
        opinion_withhold(opinion, OPINION_UNUSABLE,
                         span_trim(reply).size ? "the judge's reply is not one JSON object"
                                               : "the judge's reply is empty");
    else if (is_quoted(&texts, json_source(object)))
        opinion_withhold(opinion, OPINION_UNUSABLE,
                         "the judge's reply is copied from the text that it was to judge");
    else if (brief->kind == QUESTION_RUBRIC)
        read_grade(opinion, object);
    else
        read_claims(opinion, object, data);
}

void opinion_free(struct opinion *opinion)
{
    buffer_free(&opinion->claims);
    buffer_free(&opinion->words);
    *opinion = (struct opinion){ 0 };
}
