#include "replay/source/sites.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdio.h>

#define DIGITS_MAX 15

void sites_add(struct sites *sites, enum source_kind kind, struct span old, const char *replacement)
{
    if (span_is(old, replacement))
        return;
    struct site *site = ARRAY_PUSH(sites->items, sites->count);
    *site = (struct site){ .kind = kind, .old = old };
    snprintf(site->replacement, sizeof(site->replacement), "%s", replacement);
}

bool sites_add_number(struct sites *sites, struct span decimal)
{
    struct span whole;
    int64_t value;
    int64_t fraction;
    if (!span_split(&decimal, '.', &whole) || whole.size > DIGITS_MAX
        || !span_to_count(whole, &value) || (whole.size > 1 && whole.data[0] == '0')
        || (decimal.size > 0 && !span_to_count(decimal, &fraction)))
        return false;
    char next[24];
    snprintf(next, sizeof(next), "%" PRId64, value + 1);
    sites_add(sites, SOURCE_NUMBER, whole, next);
    return true;
}

/* `pairs` is a list of words in which the first and second are opposites, and so on. */
bool sites_add_opposite(struct sites *sites, enum source_kind kind, struct span word,
                        const char *pairs)
{
    struct span one;
    struct span other;
    for (struct span rest = span_of(pairs);
         span_split(&rest, ' ', &one) && span_split(&rest, ' ', &other);) {
        if (span_equals(word, one) || span_equals(word, other)) {
            AUTO_FREE char *opposite = span_copy(span_equals(word, one) ? other : one);
            sites_add(sites, kind, word, opposite);
            return true;
        }
    }
    return false;
}

void sites_add_removal(struct sites *sites, struct span code)
{
    struct span line = source_line_around(sites->text, code.data, SITE_LINE_SIZE_MAX);
    struct span trimmed = span_trim(line);
    if (!span_equals(trimmed, code)) {
        sites_add(sites, SOURCE_REMOVED_LINE, code, "");
        return;
    }
    size_t offset = (size_t)(line.data - sites->text.data);
    struct span after = span_skip(sites->text, offset + line.size);
    line.size += size_min(after.size, span_starts_with(after, "\r\n") ? 2 : 1);

    /* Removing either of two equal lines gives the same file. */
    if (!span_equals(line, span_head(span_skip(sites->text, offset + line.size), line.size)))
        sites_add(sites, SOURCE_REMOVED_LINE, line, "");
}
