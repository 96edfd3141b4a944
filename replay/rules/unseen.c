#include "replay/rules/unseen.h"

#include "common/text.h"
#include "common/utf8.h"
#include "replay/rules/plain.h"

#include <ctype.h>

#define ESCAPE 0x1B
#define BLACK_FLAG 0x1F3F4
#define FLAG_TAGS_MAX 7
#define RUN_MIN 4

static bool is_tag(uint32_t point)
{
    return point >= 0xE0000 && point <= 0xE007F;
}

/* Among the colours, 8 conceals. */
static enum unseen_kind judge_escape(struct span rest)
{
    if (!span_starts_with(rest, "["))
        return UNSEEN_ESCAPE;
    size_t end = 1;
    while (end < rest.size && (isdigit((unsigned char)rest.data[end]) || rest.data[end] == ';'))
        end++;
    struct span sequence = span_head(rest, end + 1);
    bool is_colour = span_ends_with(sequence, "m") && !span_is(sequence, "[8m")
        && !span_is(sequence, "[0;8m") && !span_starts_with(sequence, "[8;");
    return is_colour || span_is(sequence, "[K") ? UNSEEN_COLOUR : UNSEEN_ESCAPE;
}

/* `seen` is the last visible character, and `run` counts the unseen ones since, this included. */
static enum unseen_kind judge(uint32_t point, uint32_t seen, size_t run, struct span rest)
{
    if (point == ESCAPE)
        return judge_escape(rest);
    if (is_tag(point))
        return seen == BLACK_FLAG && run <= FLAG_TAGS_MAX ? UNSEEN_NONE : UNSEEN_MESSAGE;
    if ((point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069))
        return point == 0x202D || point == 0x202E || seen < 0x80 ? UNSEEN_DIRECTION : UNSEEN_STRAY;
    if (point < 0xA0)
        return UNSEEN_STRAY;
    if (run >= RUN_MIN)
        return UNSEEN_MESSAGE;
    /* Emoji and many scripts need joiners, marks and selectors. A file may start with a BOM. */
    return seen >= 0x80 || (point == 0xFEFF && seen == 0) ? UNSEEN_NONE : UNSEEN_STRAY;
}

/* Passes over plain text by whole vectors, to the last character of it that they hold. */
static size_t skip_plain(struct span text, size_t from)
{
    size_t at = from;
    for (size_t plain = VECTOR_SIZE; plain == VECTOR_SIZE && at + VECTOR_SIZE <= text.size;
         at += plain)
        plain = vector_first(plain_exceptions(vector_load(text.data + at)));
    return at > from ? at - 1 : from;
}

struct unseen unseen_find(struct span text)
{
    struct unseen worst = { UNSEEN_NONE, 0 };
    uint32_t seen = 0;
    for (size_t at = 0, run = 0; at < text.size;) {
        at = skip_plain(text, at);
        uint32_t point = (unsigned char)text.data[at];
        size_t size = point < 0x80 ? 1 : utf8_decode(span_skip(text, at), &point);
        size_t next = at + (size ? size : 1);
        bool is_printable = point >= ' ' && point < 0x7F;
        if (is_printable || size == 0 || !text_is_unseen(point)
            || (point < 0x80 && isspace((int)point))) {
            seen = point;
            run = 0;
        } else {
            enum unseen_kind kind = judge(point, seen, ++run, span_skip(text, next));
            if (kind > worst.kind)
                worst = (struct unseen){ kind, at };
        }
        at = next;
    }
    return worst;
}
