#include "replay/mutate/clocks.h"

#include "common/clock.h"
#include "common/memory.h"

#include <ctype.h>
#include <time.h>

#define DAY INT64_C(86400)

#define WEEKDAY "(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
#define DAY_NAME "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
#define MONTH "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
#define MINUTE "\\d\\d?:\\d\\d"
#define SECOND ":\\d\\d(?:[.,]\\d{1,9})?"
#define HALF "(?:\\h?[AP]M)?"
#define ZONE "(?: GMT[-+]\\d{4}(?: \\([\\w ]{1,60}\\))?)?"
#define DATE                                                                                       \
    "(?:\\d{4}[-/]\\d\\d[-/]\\d\\d|\\d\\d?[/.]\\d\\d?[/.]\\d{4}|" DAY_NAME "(?:\\d\\d? " MONTH     \
    "|" MONTH "  ?\\d\\d?),?(?: " MINUTE SECOND "(?: [A-Z]{3,4})?)? \\d{4})"
#define EPOCH "[12]\\d{9}(?:\\d{3}){0,3}(?![\\da-fA-F])"

static const char shapes[] = "(?<![\\da-zA-Z])(?:" DATE "(?:(?:T|,? | at )" MINUTE "(?:" SECOND
                             ")?" HALF ZONE ")?|" MINUTE SECOND HALF "|" WEEKDAY "|" EPOCH ")";

static bool has_number(struct span text, int wanted)
{
    for (size_t i = 0; i < text.size; i++) {
        size_t start = i;
        while (i < text.size && isdigit((unsigned char)text.data[i]))
            i++;
        int64_t number;
        bool in_time =
            (start > 0 && text.data[start - 1] == ':') || (i < text.size && text.data[i] == ':');
        if (!in_time && span_to_count((struct span){ text.data + start, i - start }, &number)
            && number == wanted)
            return true;
    }
    return false;
}

static bool has_name(struct span text, const char *names, int index)
{
    return span_contains(text, (struct span){ names + 3 * (size_t)index, 3 });
}

/* The order of day, month and year differs by country, so any order will do. */
static bool names_day(struct span text, time_t moment)
{
    struct tm day;
    if (!gmtime_r(&moment, &day))
        return false;
    if (span_ends_with(text, "day"))
        return has_name(text, "SunMonTueWedThuFriSat", day.tm_wday);
    return has_number(text, day.tm_year + 1900) && has_number(text, day.tm_mday)
        && (has_number(text, day.tm_mon + 1)
            || has_name(text, "JanFebMarAprMayJunJulAugSepOctNovDec", day.tm_mon));
}

static bool is_recent(struct span text, int64_t wall)
{
    int64_t now = wall / NS_PER_SECOND, seconds;
    if (text.size >= 10 && span_to_count(span_head(text, 10), &seconds))
        return wall == 0 ? seconds > 1700000000 : llabs(seconds - now) <= DAY;
    return wall == 0 || span_has(span_head(text, 3), ':') || names_day(text, now)
        || names_day(text, now - DAY) || names_day(text, now + DAY);
}

void clocks_find(struct clocks *clocks, struct span text)
{
    struct error ignored;
    free(clocks->found);
    clocks->found = NULL;
    clocks->count = 0;
    if (text.size < strlen("Friday"))
        return;
    if (!clocks->pattern)
        clocks->pattern = pattern_compile_finder(span_of(shapes), &ignored);
    struct span match;
    for (size_t from = 0;
         clocks->pattern && pattern_find(clocks->pattern, text, from, &match) == PATTERN_FOUND;
         from = (size_t)(match.data - text.data) + match.size)
        if (is_recent(match, clocks->wall))
            *ARRAY_PUSH(clocks->found, clocks->count) = match;
}

void clocks_free(struct clocks *clocks)
{
    pattern_free(&clocks->pattern);
    free(clocks->found);
}
