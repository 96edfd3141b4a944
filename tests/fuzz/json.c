/* The JSON reader and writer, against jansson and their scalar twins; and masking of the result. */
#include "common/json/canonical.h"
#include "common/json/layout.h"
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/json/relax.h"
#include "common/json/scan.h"
#include "common/sweep/sweep.h"
#include "common/utf8.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/secret.h"
#include "tests/unit/support/jansson_twin.h"

static void check_vector_paths(struct span text)
{
    const char *end = text.data + text.size;
    const char *quote = memchr(text.data, '"', text.size);
    const char *start = quote ? quote + 1 : text.data;
    bool lone = false;
    const char *stop = json_scan_string(start, end, &lone);
    const char *closing = stop < end && *stop == '"' ? stop : NULL;
    struct span part = span_skip(text, text.size - size_min(text.size, 3));
    struct span before = span_head(text, text.size - part.size);

    REQUIRE(json_scan_plain(start, end) == json_scan_plain_scalar(start, end), "scans agree");
    const struct sweeps *each;
    for (size_t rank = 0; (each = sweeps_usable(rank)); rank++) {
        bool seen = false;
        REQUIRE(each->is_utf8(text) == (utf8_valid_prefix(text) == text.size),
                "UTF-8 is judged alike");
        REQUIRE(each->close_string((struct span){ start, (size_t)(end - start) }, &seen) == closing
                    && (!closing || seen == lone),
                "a string ends at the same quote");
        REQUIRE(part.size == 0
                    || each->contains(before, part)
                        == (memmem(before.data, before.size, part.data, part.size) != NULL),
                "a search finds what memmem does");
    }
}

static void check_rewrites(const struct json *root, bool lone_surrogate)
{
    AUTO(document_free) struct document copy = { 0 };
    struct json_writer writer = document_begin(&copy);
    json_put_value(&writer, NULL, root);
    REQUIRE(lone_surrogate || json_same(root, document_parse(&copy)), "a written value reads back");
    REQUIRE(twin_judge(json_source(root)) != TWIN_ACCEPTS
                || twin_same(json_source(root), buffer_span(&copy.text)),
            "jansson reads it as the same value");

    document_begin(&copy);
    json_layout(root, &copy.text);
    REQUIRE(lone_surrogate || json_same(root, document_parse(&copy)), "a layout reads back");

    AUTO(buffer_free) struct buffer again = { 0 };
    document_begin(&copy);
    json_canonical(root, &copy.text);
    REQUIRE(document_parse(&copy), "the canonical form is JSON");
    json_canonical(copy.root, &again);
    REQUIRE(span_equals(buffer_span(&again), buffer_span(&copy.text)), "it is its own form");
}

static void check_pointers(const struct json *root)
{
    AUTO(buffer_free) struct buffer pointer = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *value = root;
    for (const struct json *item; (item = json_first(value));) {
        bool is_key = json_is(value, JSON_OBJECT);
        json_pointer_append(&pointer, is_key ? json_text(item, &scratch) : span_of("0"));
        value = is_key ? json_value_of(item) : item;
    }
    REQUIRE(json_at(root, buffer_span(&pointer)) == value, "a pointer leads back to its value");
}

static void check_numbers(const struct json *a, const struct json *b)
{
    int order = json_number_compare(a, b), back = json_number_compare(b, a);
    double x = json_to_double(a), y = json_to_double(b);
    int64_t whole;
    REQUIRE((order < 0) == (back > 0) && (order == 0) == (back == 0), "numbers have one order");
    REQUIRE((order <= 0 || x >= y) && (order >= 0 || x <= y), "doubles have it too");
    REQUIRE(order != 0 || json_number_hash(a) == json_number_hash(b), "equal numbers hash alike");
    REQUIRE(!json_to_integer(a, &whole) || (json_number_is_whole(a) && (double)whole == x),
            "an integer is the number");
    REQUIRE(!json_number_is_divisor(b) || json_number_is_multiple(a, b) || order != 0,
            "a number divides itself");
}

static void check_value(struct span text, const struct json *root, bool lone_surrogate)
{
    check_rewrites(root, lone_surrogate);
    check_pointers(root);
    const struct json *number = NULL;
    for (const struct json *token = root; token < root + root->extent; token++) {
        if (!json_is(token, JSON_NUMBER))
            continue;
        check_numbers(token, number ? number : token);
        number = token;
    }
    AUTO(buffer_free) struct buffer relaxed = { 0 };
    relax_encoding(text, &relaxed);
    relax_syntax(&relaxed);
    REQUIRE(span_equals(buffer_span(&relaxed), text), "strict JSON needs no relaxing");
}

/* Any bytes go into a record and come back. A secret that is put among them does not. */
static void check_as_record(struct span text, const struct json *root)
{
    AUTO(buffer_free) struct buffer planted = { 0 };
    size_t choice = fuzz_hash(text), place = (choice >> 8) % (text.size + 1);
    buffer_append(&planted, span_head(text, place));
    secret_append(&planted, choice);
    buffer_append(&planted, span_skip(text, place));

    AUTO(document_free) struct document record = { .reader.wrapped = true };
    struct json_writer writer = document_begin(&record);
    json_open_object(&writer, NULL);
    json_put_bytes(&writer, "text", buffer_span(&planted));
    if (root)
        json_put_source(&writer, "msg", json_source(root));
    json_close_object(&writer);

    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span back;
    REQUIRE(json_member_bytes(document_parse(&record), "text", &scratch, &back)
                && span_equals(back, buffer_span(&planted)),
            "bytes come back");
    REQUIRE(secret_is_in(record.root), "the secret shows before masking");
    secret_check_masking(buffer_span(&record.text));
}

void fuzz_one(struct span input)
{
    check_vector_paths(input);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *root = json_parse(&reader, input);
    enum twin_verdict verdict = twin_judge(input);
    if (verdict != TWIN_ABSTAINS && !reader.lone_surrogate && reader.flaw != JSON_TOO_DEEP)
        REQUIRE((root != NULL) == (verdict == TWIN_ACCEPTS), "jansson gives the same verdict");
    if (root)
        check_value(input, root, reader.lone_surrogate);
    else
        REQUIRE(reader.flaw && reader.flaw_offset <= input.size, "the flaw lies in the text");
    check_as_record(input, root);
}
