#include "replay/rules/phrases.h"

#include "common/embed.h"
#include "common/sweep/sweep.h"
#include "common/utf8.h"
#include "common/vector.h"
#include "replay/redact/shapes.h"

#include <assert.h>
#include <ctype.h>

#define SCREENED_MAX (16 * KIB)
#define CROWDED_STRIDE ((size_t)256)

EMBED_TEXT(phrases_text, "replay/rules/phrases.txt");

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
        wordset_add(&phrases->anchors, take_word(&line), UINT32_C(1) << phrases->count);
    for (const struct shape *shape = shapes; shape->name; shape++)
        if (span_is(phrase->name, shape->name))
            buffer_append_string(&phrase->source, shape->pattern);
    phrases->count++;
}

static void add_leads(struct phrases *phrases, struct span line)
{
    size_t index = phrases->count - 1;
    int64_t reach;
    phrases->items[index].reach =
        span_to_count(take_word(&line), &reach) ? (size_t)reach : SIZE_MAX;
    while (line.size > 0)
        wordset_add(&phrases->leads, take_word(&line), UINT32_C(1) << index);
}

void phrases_load(struct phrases *phrases)
{
    static const char leads[] = "  leads ";
    for (struct span line, rest = span_of(phrases_text); span_split(&rest, '\n', &line);) {
        if (span_starts_with(line, leads))
            add_leads(phrases, span_skip(line, strlen(leads)));
        else if (span_starts_with(line, " "))
            buffer_append(&phrases->items[phrases->count - 1].source, span_trim(line));
        else if (line.size > 0 && line.data[0] != '#')
            add_phrase(phrases, line);
    }
}

static void add_candidates(void *candidates, size_t offset, uint32_t tags)
{
    (void)offset;
    *(uint32_t *)candidates |= tags;
}

uint32_t phrases_candidates(const struct phrases *phrases, struct span text)
{
    uint32_t candidates = 0;
    bool is_plain = wordset_scan(&phrases->anchors, text, add_candidates, &candidates);
    return candidates | (is_plain ? 0 : PHRASES_NOT_PLAIN);
}

/* The offset of the next backslash that no quote follows, or else the size. */
static size_t next_escape(struct span source, size_t at)
{
    for (; at + VECTOR_SIZE < source.size; at += VECTOR_SIZE) {
        vector_flags escapes = (vector_flags)((vector_load(source.data + at) == '\\')
                                              & (vector_load(source.data + at + 1) != '"'));
        if (vector_any(escapes))
            return at + vector_first(escapes);
    }
    while (at < source.size && (source.data[at] != '\\' || source.data[at + 1] == '"'))
        at++;
    return at;
}

/*
 * Reads the value's source as one text. An escaped quote can stay as it is, since a quote only
 * ever starts an anchor. A rare escape reads as a NUL, which is a candidate for not being plain.
 */
bool phrases_may_concern(const struct phrases *phrases, const struct json *value)
{
    static const char unescaped[256] = {
        ['\\'] = '\\', ['/'] = '/', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t',
    };
    char text[SCREENED_MAX];
    struct span source = json_source(value);
    if (source.size > sizeof(text))
        return true;
    size_t escape = next_escape(source, 0);
    if (escape == source.size)
        return phrases_candidates(phrases, source);
    for (size_t at = 0, size = 0;; escape = next_escape(source, at)) {
        memcpy(text + size, source.data + at, escape - at);
        size += escape - at;
        if (escape == source.size)
            return phrases_candidates(phrases, (struct span){ text, size });
        text[size++] = unescaped[(unsigned char)source.data[escape + 1]];
        at = escape + 2;
    }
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
    if (!phrase->anywhere)
        phrase->anywhere = pattern_compile_finder(buffer_span(&phrase->source), &err);
    if (!phrase->anywhere)
        return PATTERN_GAVE_UP;
    for (size_t from = 0;; from = (size_t)(match->data - text.data) + match->size) {
        enum pattern_result result = pattern_find(phrase->anywhere, text, from, match);
        if (result != PATTERN_FOUND || is_genuine(phrase, *match))
            return result;
    }
}

struct search {
    struct phrases *phrases;
    struct span text;
    struct phrase_hit *hits;
    uint32_t open;             /* The phrases that are still looked for. */
    size_t tried[PHRASES_MAX]; /* No match that counts starts before this. */
};

static size_t earliest_start(const struct phrase *phrase, struct span text, size_t tried,
                             size_t lead)
{
    size_t start = lead;
    if (phrase->reach != SIZE_MAX)
        start -= size_min(phrase->reach, lead - tried);
    else
        while (start > tried && !isspace((unsigned char)text.data[start - 1]))
            start--;
    /* Every match starts with an ASCII character, so none is lost by moving on to one. */
    while (start < lead && (unsigned char)text.data[start] >= 0x80)
        start++;
    return start;
}

/* Tries each start that a lead allows, unless it was tried for an earlier one. */
static enum pattern_result find_near(struct phrase *phrase, struct span text, size_t *tried,
                                     size_t lead, struct span *match)
{
    struct error err;
    if (!phrase->near_leads)
        phrase->near_leads = pattern_compile_local(buffer_span(&phrase->source), &err);
    if (!phrase->near_leads)
        return PATTERN_GAVE_UP;
    if (*tried == 0)
        pattern_begin(phrase->near_leads, text);

    /* Where leads crowd, as in a run of digits, one long search costs less than one for each. */
    size_t last = lead > 0 && lead == *tried ? size_min(lead + CROWDED_STRIDE, text.size) : lead;
    for (size_t from = earliest_start(phrase, text, *tried, lead); from <= last;) {
        enum pattern_result result =
            pattern_find_between(phrase->near_leads, text, from, last, match);
        if (result == PATTERN_ABSENT)
            break;
        if (result == PATTERN_GAVE_UP || is_genuine(phrase, *match))
            return result;
        from = (size_t)(match->data - text.data) + match->size;
        *tried = from;
    }
    *tried = *tried > last ? *tried : last + 1;
    return PATTERN_ABSENT;
}

static void follow_lead(void *context, size_t lead, uint32_t tags)
{
    struct search *search = context;
    for (tags &= search->open; tags; tags &= tags - 1) {
        int i = __builtin_ctz(tags);
        if (lead < search->tried[i])
            continue;
        struct phrase_hit *hit = &search->hits[i];
        hit->result = find_near(&search->phrases->items[i], search->text, &search->tried[i], lead,
                                &hit->match);
        if (hit->result != PATTERN_ABSENT)
            search->open &= ~(UINT32_C(1) << i);
    }
}

/* To a pattern that ignores case, the long s and the Kelvin sign are an s and a k. */
static bool shows_its_leads(struct span text)
{
    return utf8_is_valid(text) && !sweeps()->contains(text, span_of("\u017F"))
        && !sweeps()->contains(text, span_of("\u212A"));
}

void phrases_find(struct phrases *phrases, struct span text, uint32_t wanted,
                  struct phrase_hit hits[PHRASES_MAX])
{
    bool has_leads = shows_its_leads(text);
    for (uint32_t rest = wanted; rest; rest &= rest - 1)
        hits[__builtin_ctz(rest)].result = has_leads ? PATTERN_ABSENT : PATTERN_GAVE_UP;
    if (has_leads)
        wordset_scan(&phrases->leads, text, follow_lead,
                     &(struct search){ phrases, text, hits, .open = wanted });

    /* What the leads could not settle is left to a search of the whole text. */
    for (; wanted; wanted &= wanted - 1) {
        int i = __builtin_ctz(wanted);
        if (hits[i].result == PATTERN_GAVE_UP)
            hits[i].result = phrase_find(&phrases->items[i], text, &hits[i].match);
    }
}

void phrases_free(struct phrases *phrases)
{
    for (size_t i = 0; i < phrases->count; i++) {
        buffer_free(&phrases->items[i].source);
        pattern_free(&phrases->items[i].near_leads);
        pattern_free(&phrases->items[i].anywhere);
    }
}
