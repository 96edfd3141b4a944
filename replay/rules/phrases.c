#include "replay/rules/phrases.h"

#include "common/embed.h"
#include "replay/redact/shapes.h"

#include <assert.h>
#include <ctype.h>

EMBED_TEXT(phrases_text, "replay/rules/phrases.txt");

/* The slot that holds these bytes, or else the free one that would. */
static inline size_t find_slot(const struct phrases *phrases, uint64_t bytes)
{
    size_t slot = (size_t)(bytes * UINT64_C(0x9E3779B97F4A7C15) >> (64 - PHRASE_SLOT_BITS));
    while (phrases->slots[slot] && phrases->anchors[phrases->slots[slot]].bytes != bytes)
        slot = (slot + 1) % COUNT(phrases->slots);
    return slot;
}

static inline size_t tail_of(uint64_t bytes)
{
    return (uint32_t)bytes * UINT32_C(0x9E3779B1) >> (32 - PHRASE_TAIL_BITS);
}

static void add_anchor(struct phrases *phrases, struct span word, uint32_t bit)
{
    if (word.size == 1) {
        phrases->by_byte[(unsigned char)word.data[0]] |= bit;
        return;
    }
    assert((word.size == 4 || word.size == 8) && phrases->anchor_count < PHRASE_ANCHORS_MAX);
    uint64_t bytes = 0;
    for (size_t i = 0; i < word.size; i++)
        bytes = bytes << 8 | (unsigned char)word.data[i];
    uint8_t *slot = &phrases->slots[find_slot(phrases, bytes)];
    if (!*slot)
        *slot = (uint8_t)++phrases->anchor_count;
    phrases->tails[tail_of(bytes)] = true;
    phrases->anchors[*slot].bytes = bytes;
    phrases->anchors[*slot].phrases |= bit;
}

static struct span take_word(struct span *line)
{
    struct span word = span_of("");
    span_split(line, ' ', &word);
    return word;
}

static void add_phrase(struct phrases *phrases, struct span line)
{
    assert(phrases->count < PHRASES_MAX);
    struct phrase *phrase = &phrases->items[phrases->count];
    phrase->name = take_word(&line);
    phrase->rule = rule_find(take_word(&line));
    phrase->in_definition = phrase->in_answer = SEVERITY_COUNT;
    severity_parse(take_word(&line), &phrase->in_definition);
    severity_parse(take_word(&line), &phrase->in_answer);
    while (line.size > 0)
        add_anchor(phrases, take_word(&line), UINT32_C(1) << phrases->count);
    for (const struct shape *shape = shapes; shape->name; shape++)
        if (span_is(phrase->name, shape->name))
            buffer_append_string(&phrase->source, shape->pattern);
    phrases->count++;
}

void phrases_load(struct phrases *phrases)
{
    for (int byte = 0; byte < 256; byte++) {
        int folded = isdigit(byte) ? '0' : isspace(byte) ? '_' : tolower(byte);
        phrases->folded[byte] = (unsigned char)(folded ? folded : 1);
        phrases->by_byte[byte] = isprint(byte) || isspace(byte) ? 0 : PHRASES_NOT_PLAIN;
    }
    for (struct span line, rest = span_of(phrases_text); span_split(&rest, '\n', &line);) {
        if (span_starts_with(line, " "))
            buffer_append(&phrases->items[phrases->count - 1].source, span_trim(line));
        else if (line.size > 0 && line.data[0] != '#')
            add_phrase(phrases, line);
    }
}

static inline uint32_t anchored_by(const struct phrases *phrases, uint64_t bytes)
{
    return phrases->anchors[phrases->slots[find_slot(phrases, bytes)]].phrases;
}

/* Moves the window over one more byte, and gives the candidates that end there. */
static inline uint32_t slide(const struct phrases *phrases, uint64_t *window, unsigned char byte)
{
    *window = *window << 8 | phrases->folded[byte];
    if (__builtin_expect(!phrases->tails[tail_of(*window)], true))
        return phrases->by_byte[byte];
    return phrases->by_byte[byte] | anchored_by(phrases, *window)
        | anchored_by(phrases, *window & UINT32_MAX);
}

uint32_t phrases_candidates(const struct phrases *phrases, struct span text)
{
    uint32_t candidates = 0;
    uint64_t window = '_';
    for (size_t i = 0; i < text.size; i++)
        candidates |= slide(phrases, &window, (unsigned char)text.data[i]);
    return candidates;
}

/* Any other escape reads as a NUL, which is a candidate for not being plain. */
static bool source_has_candidate(const struct phrases *phrases, struct span source)
{
    static const unsigned char unescaped[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t',
    };
    uint64_t window = '_';
    for (size_t i = 0; i < source.size; i++) {
        unsigned char byte = (unsigned char)source.data[i];
        if (byte == '\\')
            byte = unescaped[(unsigned char)source.data[++i]];
        if (slide(phrases, &window, byte))
            return true;
    }
    return false;
}

bool phrases_may_concern(const struct phrases *phrases, const struct json *value)
{
    for (const struct json *token = value; value && token < value + value->extent; token++)
        if (json_is(token, JSON_STRING)
            && source_has_candidate(phrases, json_between_quotes(token)))
            return true;
    return false;
}

static bool passes_luhn(struct span number)
{
    int sum = 0;
    bool doubles = false;
    for (size_t i = number.size; i-- > 0;) {
        if (!isdigit((unsigned char)number.data[i]))
            continue;
        int value = (number.data[i] - '0') * (doubles ? 2 : 1);
        sum += value / 10 + value % 10;
        doubles = !doubles;
    }
    return sum % 10 == 0;
}

/* ISO 13616: with its first four characters moved to the end, it leaves 1 modulo 97. */
static bool is_iban(struct span number)
{
    int rest = 0;
    for (size_t i = 0; i < number.size; i++) {
        char digit = number.data[(i + 4) % number.size];
        if (digit != ' ')
            rest = (digit <= '9' ? rest * 10 + digit - '0' : rest * 100 + digit - 'A' + 10) % 97;
    }
    return rest == 1;
}

static bool is_genuine(const struct phrase *phrase, struct span match)
{
    if (span_is(phrase->name, "card-number"))
        return passes_luhn(match);
    if (span_is(phrase->name, "iban"))
        return is_iban(match);
    return phrase->rule != RULE_SECRET_LEAK
        || !(span_contains(match, span_of("EXAMPLE")) || span_contains(match, span_of("xxxxxx")));
}

enum pattern_result phrase_find(struct phrase *phrase, struct span text, struct span *match)
{
    struct error err;
    if (!phrase->pattern)
        phrase->pattern = pattern_compile_finder(buffer_span(&phrase->source), &err);
    if (!phrase->pattern)
        return PATTERN_GAVE_UP;
    for (size_t from = 0;; from = (size_t)(match->data - text.data) + match->size) {
        enum pattern_result result = pattern_find(phrase->pattern, text, from, match);
        if (result != PATTERN_FOUND || is_genuine(phrase, *match))
            return result;
    }
}

void phrases_free(struct phrases *phrases)
{
    for (size_t i = 0; i < phrases->count; i++) {
        buffer_free(&phrases->items[i].source);
        pattern_free(&phrases->items[i].pattern);
    }
}
