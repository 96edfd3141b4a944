#include "replay/mutate/words.h"

#include "common/json/scan.h"

#include <ctype.h>

/* Hyphens, dots and slashes stay inside a word, so that an id or an address is one. */
static bool is_mark(char byte)
{
    return byte != '\0' && strchr("\"',;()[]{}<>", byte);
}

struct span words_next(struct span *rest)
{
    size_t size = size_min(rest->size, 1);
    if (size > 0 && !is_mark(rest->data[0])) {
        bool is_space = json_is_space(rest->data[0]);
        while (size < rest->size && json_is_space(rest->data[size]) == is_space
               && !is_mark(rest->data[size]))
            size++;
    }
    struct span word = span_head(*rest, size);
    *rest = span_skip(*rest, size);
    return word;
}

size_t words_count(struct span text)
{
    size_t count = 0;
    while (words_next(&text).size > 0)
        count++;
    return count;
}

static bool is_flagged(const struct wording *wording, size_t index)
{
    return index < wording->loose.size && wording->loose.data[index];
}

static void flag(struct wording *wording, size_t index)
{
    while (wording->loose.size <= index)
        buffer_append_byte(&wording->loose, 0);
    wording->loose.data[index] = 1;
}

bool wording_is_loose(const struct wording *wording, size_t index, size_t count)
{
    if (wording->open && index >= wording->head)
        return count - index > wording->tail;
    return is_flagged(wording, index);
}

void wording_loosen(struct wording *wording, struct span text, const struct span *parts,
                    size_t part_count)
{
    for (size_t index = 0, part = 0; part < part_count && text.size > 0; index++) {
        if (words_next(&text).size > 0 && text.data > parts[part].data)
            flag(wording, index);
        while (part < part_count && text.data >= parts[part].data + parts[part].size)
            part++;
    }
}

static struct span skip_words(struct span text, size_t count)
{
    while (count-- > 0)
        words_next(&text);
    return text;
}

/* The same bytes in several lines are taken for the same lines in another order. */
static bool is_shuffled(struct span first, struct span second)
{
    int64_t balance[256] = { 0 };
    if (first.size != second.size || !span_has(span_trim(first), '\n'))
        return false;
    for (size_t i = 0; i < first.size; i++) {
        balance[(unsigned char)first.data[i]]++;
        balance[(unsigned char)second.data[i]]--;
    }
    for (size_t i = 0; i < COUNT(balance); i++)
        if (balance[i] != 0)
            return false;
    return true;
}

static void keep_ends(struct wording *wording, size_t head, size_t tail)
{
    wording->head = wording->open ? size_min(wording->head, head) : head;
    wording->tail = wording->open ? size_min(wording->tail, tail) : tail;
    wording->open = true;
}

static void learn_ends(struct wording *wording, struct span first, struct span second)
{
    size_t first_count = words_count(first), second_count = words_count(second);
    size_t shared = size_min(first_count, second_count), head = 0, tail = 0;
    for (struct span a = first, b = second; head < shared; head++)
        if (!span_equals(words_next(&a), words_next(&b)) && !is_flagged(wording, head))
            break;
    first = skip_words(first, first_count - (shared - head));
    second = skip_words(second, second_count - (shared - head));
    for (size_t index = first_count - (shared - head); index < first_count; index++) {
        bool same = span_equals(words_next(&first), words_next(&second));
        tail = same && !is_flagged(wording, index) ? tail + 1 : 0;
    }
    keep_ends(wording, head, tail);
}

void wording_learn(struct wording *wording, struct span first, struct span second)
{
    if (is_shuffled(first, second)) {
        keep_ends(wording, 0, 0);
    } else if (wording->open || words_count(first) != words_count(second)) {
        learn_ends(wording, first, second);
    } else {
        for (size_t index = 0; first.size > 0; index++)
            if (!span_equals(words_next(&first), words_next(&second)))
                flag(wording, index);
    }
}

bool wording_agrees(const struct wording *wording, struct span first, struct span second)
{
    size_t first_count = words_count(first), second_count = words_count(second);
    size_t head = wording->open ? wording->head : first_count;
    size_t tail = wording->open ? wording->tail : 0;
    if (wording->open ? size_min(first_count, second_count) < head + tail
                      : first_count != second_count)
        return false;
    for (size_t index = 0; index < head; index++)
        if (!span_equals(words_next(&first), words_next(&second)) && !is_flagged(wording, index))
            return false;
    return span_equals(skip_words(first, first_count - head - tail),
                       skip_words(second, second_count - head - tail));
}

bool wording_has_substance(const struct wording *wording, struct span text)
{
    size_t count = words_count(text);
    for (size_t index = 0; index < count; index++) {
        unsigned char start = (unsigned char)words_next(&text).data[0];
        if ((isalnum(start) || start >= 0x80) && !wording_is_loose(wording, index, count))
            return true;
    }
    return false;
}
