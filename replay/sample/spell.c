#include "replay/sample/spell.h"

#include "common/pattern.h"
#include "common/utf8.h"

#include <ctype.h>

#define NESTING_MAX 32
#define SPELLED_SIZE_MAX (64 * KIB)
#define CLASS_STEPS 500

struct speller {
    struct span rest;
    size_t extra;
    uint64_t *steps;
    struct buffer *out;
};

static bool spell_group(struct speller *speller, int nesting);

static bool accept(struct speller *speller, const char *text)
{
    bool found = span_starts_with(speller->rest, text);
    if (found)
        speller->rest = span_skip(speller->rest, strlen(text));
    return found;
}

static struct span take(struct speller *speller, size_t size)
{
    struct span taken = span_head(speller->rest, size);
    speller->rest = span_skip(speller->rest, size);
    return taken;
}

/* The size of the text up to and with a closing byte that no backslash hides. */
static size_t size_through(struct span text, char closer)
{
    size_t size = 1;
    while (size < text.size && text.data[size] != closer)
        size += text.data[size] == '\\' ? 2 : 1;
    return size + 1;
}

/* The size of a class, an escape or one character. */
static size_t atom_size(struct span text)
{
    uint32_t point;
    if (text.data[0] == '[')
        return size_through(text, ']');
    if (text.data[0] != '\\' || text.size < 2)
        return utf8_decode(text, &point) ?: 1;
    if (text.size > 2 && text.data[2] == '{' && span_has(span_of("pPu"), text.data[1]))
        return size_through(text, '}');
    return text.data[1] == 'u' ? 6 : text.data[1] == 'x' ? 4 : 2;
}

/* The regular expression library knows what a class holds, so it is asked. */
static bool spell_class(struct speller *speller, struct span class)
{
    static const char alphabet[] = "a1AbcdefghijklmnopqrstuvwxyzBCDEFGHIJKLMNOPQRSTUVWXYZ023456789"
                                   "-_./:@ +=#,;!$%&'()*<>?[]^`{|}~\"\\\t\n";
    if (*speller->steps < CLASS_STEPS + class.size)
        return false;
    *speller->steps -= CLASS_STEPS + class.size;
    struct error ignored;
    AUTO(pattern_free) struct pattern *pattern = pattern_compile_ecma(class, &ignored);
    for (const char *letter = alphabet; pattern && *letter; letter++) {
        struct span text = { letter, 1 };
        if (pattern_search_within(pattern, text, speller->steps) == PATTERN_FOUND) {
            buffer_append(speller->out, text);
            break;
        }
    }
    return true;
}

static bool spell_atom(struct speller *speller, int nesting)
{
    if (accept(speller, "(")) {
        size_t start = speller->out->size;
        bool looks = accept(speller, "?=") || accept(speller, "?!") || accept(speller, "?<=")
            || accept(speller, "?<!");
        if (!looks && !accept(speller, "?:") && span_starts_with(speller->rest, "?<"))
            take(speller, size_through(speller->rest, '>'));
        bool spelled = spell_group(speller, nesting + 1);
        if (looks)
            speller->out->size = start;
        return spelled;
    }
    struct span atom = take(speller, atom_size(speller->rest));
    if (span_is(atom, "^") || span_is(atom, "$") || span_is(atom, "\\b") || span_is(atom, "\\B"))
        return true;
    if (span_has(span_of("[\\."), atom.data[0]))
        return spell_class(speller, atom);
    buffer_append(speller->out, atom);
    return true;
}

static size_t read_count(struct speller *speller, size_t otherwise)
{
    size_t digits = 0;
    while (digits < speller->rest.size && isdigit((unsigned char)speller->rest.data[digits]))
        digits++;
    int64_t count;
    return span_to_count(take(speller, digits), &count) ? (size_t)count : otherwise;
}

/* How often to write the atom before this quantifier, which spells `size` bytes. */
static size_t read_repeats(struct speller *speller, size_t size)
{
    size_t least = 1;
    size_t most = SIZE_MAX;
    if (accept(speller, "{")) {
        least = read_count(speller, 0);
        most = accept(speller, ",") ? read_count(speller, SIZE_MAX) : least;
        accept(speller, "}");
    } else if (accept(speller, "?")) {
        least = 0;
        most = 1;
    } else if (accept(speller, "*")) {
        least = 0;
    } else if (!accept(speller, "+")) {
        return 1;
    }
    accept(speller, "?");
    size_t more = size && most > least ? size_min(speller->extra / size, most - least) : 0;
    speller->extra -= more * size;
    return least + more;
}

static bool spell_term(struct speller *speller, int nesting)
{
    struct buffer *out = speller->out;
    size_t start = out->size;
    if (!spell_atom(speller, nesting))
        return false;
    size_t size = out->size - start;
    size_t repeats = read_repeats(speller, size);
    if (size == 0 || repeats == 0) {
        out->size = start;
        return true;
    }
    if (repeats > SPELLED_SIZE_MAX || start + repeats * size > SPELLED_SIZE_MAX
        || *speller->steps < repeats * size)
        return false;
    *speller->steps -= repeats * size;
    buffer_reserve(out, repeats * size);
    for (size_t i = 1; i < repeats; i++)
        buffer_append(out, (struct span){ out->data + start, size });
    return true;
}

static bool spell_group(struct speller *speller, int nesting)
{
    size_t first_end = SIZE_MAX;
    while (speller->rest.size > 0 && !accept(speller, ")")) {
        if (accept(speller, "|"))
            first_end = size_min(first_end, speller->out->size);
        else if (nesting > NESTING_MAX || !spell_term(speller, nesting))
            return false;
    }
    speller->out->size = size_min(first_end, speller->out->size);
    return true;
}

bool spell_pattern(struct span pattern, size_t extra, uint64_t *steps, struct buffer *out)
{
    if (*steps < pattern.size)
        return false;
    *steps -= pattern.size;
    struct speller speller = { pattern, extra, steps, out };
    return spell_group(&speller, 0);
}
