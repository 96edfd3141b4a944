#include "tests/fuzz/support/secret.h"

#include "tests/fuzz/support/fuzz.h"

/* Written out, so that no fault of the masker's own encoders can hide here. */
static const char *const spellings[] = {
    SECRET_VALUE,
    "S3CR/T+KESTREL-90",
    "s3cr%2Ft%2BKestrel-90",
    "s3cr%252Ft%252BKestrel-90",
    "s3cr\\/t+Kestrel-90",
    "\\u00733cr/t\\u002bKestrel-90",
    "733363722f742b4b65737472656c2d3930",
    "czNjci90K0tlc3RyZWwtOTA",
};

static struct masker secret_masker(void)
{
    static struct secrets secrets;
    if (secrets.count == 0)
        secrets_add(&secrets, SECRET_NAME, span_of(SECRET_VALUE));
    return secrets_masker(&secrets);
}

void secret_append(struct buffer *out, size_t choice)
{
    buffer_append_string(out, spellings[choice % COUNT(spellings)]);
}

static bool is_in_text(struct span text)
{
    for (size_t i = 0; i < COUNT(spellings); i++)
        if (memmem(text.data, text.size, spellings[i], strlen(spellings[i])))
            return true;
    return false;
}

static bool is_in_field(const struct json *record, const struct json *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_between_quotes(key), bytes;
    const struct json *value = json_value_of(key);
    if (span_ends_with(name, "Base64") && json_is(value, JSON_STRING)) {
        AUTO_FREE char *plain = span_copy(span_head(name, name.size - strlen("Base64")));
        return json_member_bytes(record, plain, &scratch, &bytes) && is_in_text(bytes);
    }
    for (const struct json *token = value; token < value + value->extent; token++)
        if (json_is(token, JSON_STRING) && is_in_text(json_text(token, &scratch)))
            return true;
    return false;
}

bool secret_is_in(const struct json *record)
{
    JSON_EACH (key, record)
        if ((json_text_is(key, "masked") || !mask_keeps(json_between_quotes(key)))
            && is_in_field(record, key))
            return true;
    return false;
}

void secret_check_masking(struct span record)
{
    AUTO(masker_free) struct masker masker = secret_masker();
    AUTO(document_free) struct document quick = { .reader.wrapped = true };
    AUTO(buffer_free) struct buffer thorough = { 0 };
    buffer_append(&quick.text, record);
    buffer_append(&thorough, record);
    REQUIRE(mask_record(&masker, &quick.text) && document_parse(&quick), "a masked record is JSON");
    REQUIRE(!secret_is_in(quick.root), "the secret is masked");
    masker.may_find = NULL;
    REQUIRE(mask_record(&masker, &thorough)
                && span_equals(buffer_span(&thorough), buffer_span(&quick.text)),
            "the quick look at a record misses nothing");
}
