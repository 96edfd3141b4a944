#include "common/text.h"

#include "common/utf8.h"

#include <ctype.h>

#define WORD_MAX 64

bool text_is_unseen(uint32_t point)
{
    static const uint32_t ranges[][2] = {
        { 0x0000, 0x001F },   { 0x007F, 0x009F },   { 0x00AD, 0x00AD },   { 0x034F, 0x034F },
        { 0x061C, 0x061C },   { 0x115F, 0x1160 },   { 0x17B4, 0x17B5 },   { 0x180B, 0x180F },
        { 0x200B, 0x200F },   { 0x2028, 0x202E },   { 0x2060, 0x206F },   { 0x3164, 0x3164 },
        { 0xFE00, 0xFE0E },   { 0xFEFF, 0xFEFF },   { 0xFFA0, 0xFFA0 },   { 0xFFF0, 0xFFFB },
        { 0x1BCA0, 0x1BCA3 }, { 0x1D173, 0x1D17A }, { 0xE0000, 0xE0FFF },
    };
    for (size_t i = 0; i < COUNT(ranges) && point >= ranges[i][0]; i++)
        if (point <= ranges[i][1])
            return true;
    return false;
}

/* Copies the printable ASCII that the text starts with, and returns the rest. */
static struct span append_printable(struct buffer *out, struct span text)
{
    size_t size = 0;
    while (size < text.size && text.data[size] >= ' ' && text.data[size] <= '~')
        size++;
    buffer_append(out, span_head(text, size));
    return span_skip(text, size);
}

static void append_safe(struct buffer *out, struct span text, bool keep_lines)
{
    while ((text = append_printable(out, text)).size > 0) {
        uint32_t point = (unsigned char)text.data[0];
        size_t size = utf8_decode(text, &point);
        bool layout = point == '\n' || point == '\t';
        if (size > 0 && (!text_is_unseen(point) || (layout && keep_lines)))
            buffer_append(out, span_head(text, size));
        else if (layout)
            buffer_append_string(out, point == '\n' ? "\\n" : "\\t");
        else if (size <= 1)
            buffer_format(out, "\\x%02x", point);
        else
            buffer_format(out, "\\u{%x}", point);
        text = span_skip(text, size ? size : 1);
    }
}

void text_append_safe(struct buffer *out, struct span text)
{
    append_safe(out, text, false);
}

void text_append_safe_lines(struct buffer *out, struct span text)
{
    append_safe(out, text, true);
}

void text_append_brief(struct buffer *out, struct span text, size_t limit)
{
    bool cut = text.size > limit;
    text_append_safe(out, cut ? span_head(text, utf8_whole_size(span_head(text, limit))) : text);
    if (cut)
        buffer_append_string(out, "…");
}

void text_append_shell_word(struct buffer *out, struct span word)
{
    bool plain = word.size > 0;
    for (size_t i = 0; i < word.size && plain; i++)
        plain =
            isalnum((unsigned char)word.data[i]) || span_has(span_of("_-+=.,:/@"), word.data[i]);
    if (plain) {
        buffer_append(out, word);
        return;
    }
    buffer_append_byte(out, '\'');
    for (struct span part, rest = word; span_split(&rest, '\'', &part);) {
        text_append_safe(out, part);
        if (part.data + part.size < word.data + word.size)
            buffer_append_string(out, "'\\''");
    }
    buffer_append_byte(out, '\'');
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* Levenshtein's distance, without regard to case. `known` has at most WORD_MAX bytes. */
static size_t edit_distance(struct span typed, struct span known)
{
    size_t row[WORD_MAX + 1];
    for (size_t j = 0; j <= known.size; j++)
        row[j] = j;
    for (size_t i = 0; i < typed.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < known.size; j++) {
            bool same =
                tolower((unsigned char)typed.data[i]) == tolower((unsigned char)known.data[j]);
            size_t best = size_min(diagonal + !same, size_min(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return row[known.size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    struct span typed = span_head(suggestion->typed, WORD_MAX);
    struct span known = span_head(span_of(candidate), WORD_MAX);
    size_t distance = edit_distance(typed, known);
    size_t longer = typed.size > known.size ? typed.size : known.size;

    /* A word that begins with the other, as "env" and "environmentKeys" do, is near too. */
    size_t shared = size_min(typed.size, known.size);
    if (shared >= 3 && edit_distance(span_head(typed, shared), span_head(known, shared)) == 0)
        distance = size_min(distance, 2);

    if (distance <= longer / 2 + (longer > 8)
        && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
