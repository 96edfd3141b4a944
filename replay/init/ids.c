#include "replay/init/ids.h"

#include "common/json/number.h"
#include "common/json/writer.h"
#include "replay/mutate/variation.h"
#include "replay/sample/role.h"

#include <ctype.h>

#define RANDOM_SIZE_MIN ((size_t)12)
#define UUID_SHAPE "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

static bool starts_with_uuid(struct span text)
{
    size_t size = 0;
    while (size < text.size && UUID_SHAPE[size]
           && (UUID_SHAPE[size] == '-' ? text.data[size] == '-'
                                       : isxdigit((unsigned char)text.data[size])))
        size++;
    return !UUID_SHAPE[size];
}

/* Takes the next word, or one other byte. A word is random if letters and digits mingle in it. */
static struct span take_word(struct span *rest, bool *random)
{
    size_t size = 0;
    size_t turns = 0;
    for (; size < rest->size && isalnum((unsigned char)rest->data[size]); size++)
        turns += size > 0
            && !isdigit((unsigned char)rest->data[size])
                != !isdigit((unsigned char)rest->data[size - 1]);
    bool uuid = starts_with_uuid(*rest);
    *random = uuid || (size >= RANDOM_SIZE_MIN && turns >= 3);
    struct span word = span_head(*rest, uuid ? strlen(UUID_SHAPE) : size ?: 1);
    *rest = span_skip(*rest, word.size);
    return word;
}

static bool names_an_id(const struct json *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return key && role_mentions(json_text(key, &scratch), "id,uuid,guid,etag,nonce,cursor,pid");
}

bool init_is_id(const struct json *key, const struct json *value)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (!json_is(value, JSON_STRING))
        return json_is(value, JSON_NUMBER) && names_an_id(key);
    struct span rest = json_text(value, &scratch);
    bool random = rest.size > 0 && names_an_id(key);
    while (rest.size > 0 && !random)
        take_word(&rest, &random);
    return random;
}

static void change_text(struct span text, bool whole, struct span given, struct buffer *out)
{
    while (text.size > 0) {
        bool random;
        struct span word = take_word(&text, &random);
        bool changes = whole || (random && !span_contains(given, word));
        for (size_t i = 0; i < word.size; i++) {
            if (changes && isalnum((unsigned char)word.data[i]))
                buffer_append_byte(out, word.data[i] == '7' ? '8' : '7');
            else
                buffer_append_byte(out, word.data[i]);
        }
    }
}

static void change_value(const struct json *key, const struct json *value, struct span given,
                         struct json_writer *writer)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer changed = { 0 };
    if (json_is(value, JSON_OBJECT)) {
        json_open_object(writer, NULL);
        JSON_EACH (name, value) {
            change_text(json_text(name, &scratch), false, given, &changed);
            json_put_key(writer, buffer_span(&changed));
            changed.size = 0;
            change_value(name, json_value_of(name), given, writer);
        }
        json_close_object(writer);
    } else if (json_is(value, JSON_ARRAY)) {
        json_open_array(writer, NULL);
        JSON_EACH (element, value)
            change_value(NULL, element, given, writer);
        json_close_array(writer);
    } else if (json_is(value, JSON_STRING)) {
        bool whole = names_an_id(key) && !span_contains(given, json_source(value));
        change_text(json_text(value, &scratch), whole, given, &changed);
        json_put_text(writer, NULL, buffer_span(&changed));
    } else if (init_is_id(key, value)) {
        json_put_integer(writer, NULL, -JSON_SAFE_INTEGER);
    } else {
        json_put_value(writer, NULL, value);
    }
}

void init_change_ids(const struct json *value, struct span given, struct buffer *out)
{
    change_value(NULL, value, given, &(struct json_writer){ .out = out });
}

bool init_find_id(const struct json *value, const struct json *wanted, struct buffer *pointer)
{
    size_t size = pointer->size;
    size_t index = 0;
    JSON_EACH (item, value) {
        const struct json *key = json_is(value, JSON_OBJECT) ? item : NULL;
        const struct json *part = key ? json_value_of(key) : item;
        pointer_append_part(pointer, key, index++);
        if ((json_same(part, wanted) && init_is_id(key, part))
            || init_find_id(part, wanted, pointer))
            return true;
        pointer->size = size;
    }
    return false;
}
