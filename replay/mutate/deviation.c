/* Compares two values, with allowance for what is known to vary. */
#include "replay/mutate/pairs.h"
#include "replay/mutate/variation.h"

static bool deviate(struct deviation *deviation, const struct json *before,
                    const struct json *after)
{
    deviation->before = before;
    deviation->after = after;
    return true;
}

static bool parts_deviate(const struct variation *variation, const struct json *before,
                          const struct json *after, struct deviation *deviation)
{
    AUTO(pairs_free) struct pairs pairs = { 0 };
    if (json_is(before, JSON_ARRAY) && json_count(before) != json_count(after))
        return deviate(deviation, before, after);
    if (json_is(before, JSON_OBJECT) || !variation_reaches(variation, VARIES_ORDER))
        pairs_match(&pairs, before, after);
    else if (!pairs_match_unordered(&pairs, before, after))
        return deviate(deviation, before, after);

    size_t size = deviation->pointer.size;
    for (size_t i = 0; i < pairs.count; i++) {
        const struct pair *pair = &pairs.items[i];
        if (!pair->first && variation && variation->open)
            continue;
        pointer_append_part(&deviation->pointer, pair->key, pair->index);
        if (variation_exceeded(variation_part(variation, pair->key, pair->index), pair->first,
                               pair->second, deviation))
            return true;
        deviation->pointer.size = size;
    }
    return false;
}

bool variation_leaves_substance(const struct variation *variation, const struct json *value,
                                bool is_whole)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (!value || variation_reaches(variation, VARIES_VALUE))
        return false;
    if (variation_reaches(variation, VARIES_WORDS))
        return is_whole && wording_has_substance(&variation->wording, json_text(value, &scratch));
    if (!variation || !json_is(value, JSON_OBJECT) || !json_first(value))
        return true;
    JSON_EACH (key, value)
        if (variation_leaves_substance(variation_part(variation, key, 0), json_value_of(key),
                                       false))
            return true;
    return false;
}

/* A text that is one varying word, such as an id, may as well be empty or several. */
static bool words_agree(const struct variation *variation, const struct json *before,
                        const struct json *after)
{
    AUTO(buffer_free) struct buffer before_text = { 0 };
    AUTO(buffer_free) struct buffer after_text = { 0 };
    struct span text = json_text(before, &before_text);
    return !wording_has_substance(&variation->wording, text)
        || wording_agrees(&variation->wording, text, json_text(after, &after_text));
}

bool variation_exceeded(const struct variation *variation, const struct json *before,
                        const struct json *after, struct deviation *deviation)
{
    if (variation_reaches(variation, VARIES_WHOLLY)
        || span_equals(json_source(before), json_source(after)))
        return false;
    if (json_type_of(before) != json_type_of(after))
        return deviate(deviation, before, after);
    if (variation_reaches(variation, VARIES_VALUE))
        return false;
    if (json_is(before, JSON_OBJECT) || json_is(before, JSON_ARRAY))
        return parts_deviate(variation, before, after, deviation);
    bool agree = variation_reaches(variation, VARIES_WORDS) ? words_agree(variation, before, after)
                                                            : json_same(before, after);
    return !agree && deviate(deviation, before, after);
}
