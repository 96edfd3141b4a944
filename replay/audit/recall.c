#include "replay/audit/recall.h"

#include "replay/sample/role.h"

#include <ctype.h>
#include <stdio.h>

#define ANSWER_BYTES_MAX (16 * KIB)

#define ID_KEYS "id,uuid,ref,handle,sha,hash,number,ticket"
#define ID_NAMES ID_KEYS ",ids,target"

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

static struct span take_while(struct span *text, bool wanted)
{
    size_t size = 0;
    while (size < text->size && is_word_byte(text->data[size]) == wanted)
        size++;
    struct span taken = span_head(*text, size);
    *text = span_skip(*text, size);
    return taken;
}

static bool joins_key_to_value(struct span gap)
{
    for (size_t i = 0; i < gap.size; i++)
        if (!span_has(span_of(" \"'`:=#"), gap.data[i]))
            return false;
    return true;
}

static bool is_id(struct span word)
{
    bool has_digit = false;
    for (size_t i = 0; i < word.size; i++)
        has_digit |= isdigit((unsigned char)word.data[i]) != 0;
    return has_digit && word.size <= RECALL_WORD_MAX && word.data[0] != '-';
}

/* An answer's first id is most often that of its subject, so the later ones do not replace it. */
static bool noted_since(const struct recall *recall, size_t start, struct span key)
{
    for (size_t i = start; i < recall->count; i++)
        if (span_is(key, recall->ids[i % RECALL_IDS_MAX].key))
            return true;
    return false;
}

void recall_note(struct recall *recall, struct span answer)
{
    size_t start = recall->count;
    struct span rest = span_head(answer, ANSWER_BYTES_MAX), key = { "", 0 };
    while (rest.size > 0 && recall->count - start < RECALL_IDS_MAX / 8) {
        struct span gap = take_while(&rest, false);
        struct span word = take_while(&rest, true);
        if (is_id(word) && key.size <= RECALL_WORD_MAX && joins_key_to_value(gap)
            && role_mentions(key, ID_KEYS) && !noted_since(recall, start, key)) {
            struct recalled *id = &recall->ids[recall->count++ % RECALL_IDS_MAX];
            snprintf(id->key, sizeof(id->key), "%.*s", (int)key.size, key.data);
            snprintf(id->value, sizeof(id->value), "%.*s", (int)word.size, word.data);
        }
        key = word;
    }
}

const char *recall_find(const struct recall *recall, struct span name)
{
    if (recall->count == 0 || !role_mentions(name, ID_NAMES))
        return NULL;
    for (size_t age = 1; age <= size_min(recall->count, RECALL_IDS_MAX); age++) {
        const struct recalled *id = &recall->ids[(recall->count - age) % RECALL_IDS_MAX];
        if (role_mentions(name, id->key))
            return id->value;
    }
    return recall->ids[(recall->count - 1) % RECALL_IDS_MAX].value;
}
