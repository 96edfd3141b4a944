#include "tests/unit/support/jansson_twin.h"

#include <jansson.h>

static json_t *load(struct span text, json_error_t *problem)
{
    return json_loadb(text.data, text.size,
                      JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, problem);
}

enum twin_verdict twin_judge(struct span text)
{
    json_error_t problem;
    json_auto_t *value = load(text, &problem);

    /* jansson overlooks a NUL byte after a number or a word. JSON has no place for one. */
    if (span_has(text, '\0'))
        return TWIN_REFUSES;
    if (value)
        return TWIN_ACCEPTS;
    enum json_error_code code = json_error_code(&problem);
    return code == json_error_numeric_overflow || code == json_error_null_byte_in_key
        ? TWIN_ABSTAINS
        : TWIN_REFUSES;
}

bool twin_same(struct span a, struct span b)
{
    json_auto_t *left = load(a, NULL);
    json_auto_t *right = load(b, NULL);
    return json_equal(left, right);
}

void twin_rewrite(struct span text, struct buffer *out)
{
    json_auto_t *value = load(text, NULL);
    AUTO_FREE char *rewritten = json_dumps(
        value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    buffer_append_string(out, rewritten);
}
