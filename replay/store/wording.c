#include "replay/store/wording.h"

#include <ctype.h>

#define TEXT_MAX 80
#define DIGITS_MAX 9
#define UNKNOWN "it is in no form that bellglass knows"

struct cursor {
    const char *at;
    const char *problem;
};

static const char *const weekdays[] = { "sunday",   "monday", "tuesday",  "wednesday",
                                        "thursday", "friday", "saturday", NULL };
static const char *const months[] = { "january",  "february", "march",  "april",     "may",
                                      "june",     "july",     "august", "september", "october",
                                      "november", "december", NULL };

/* Lower case, with a space for each comma and for the no-break spaces that come with pasting. */
static void normalize(struct span text, char *out)
{
    static const char *const blanks[] = { ",", "\t", "\u00A0", "\u202F" };

    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        *out = (char)(byte ? tolower((unsigned char)byte) : '?');
        for (size_t i = 0; i < COUNT(blanks); i++) {
            if (span_starts_with(span_skip(text, at), blanks[i])) {
                bool in_seconds = byte == ',' && at >= 3 && text.data[at - 3] == ':'
                    && at + 1 < text.size && isdigit((unsigned char)text.data[at + 1]);
                *out = in_seconds ? '.' : ' ';
                at += strlen(blanks[i]) - 1;
                break;
            }
        }
        out++;
    }
    *out = '\0';
}

static struct span next_word(const struct cursor *cursor)
{
    const char *start = cursor->at + strspn(cursor->at, " ");
    return (struct span){ start, strspn(start, "abcdefghijklmnopqrstuvwxyz") };
}

/* `words` has a space between each two. */
static bool take_word(struct cursor *cursor, const char *words)
{
    struct span word = next_word(cursor), rest = span_of(words);
    for (struct span each; span_split(&rest, ' ', &each);) {
        if (span_equals(word, each)) {
            cursor->at = word.data + word.size;
            return true;
        }
    }
    return false;
}

static bool take_byte(struct cursor *cursor, char byte)
{
    bool found = *cursor->at == byte;
    cursor->at += found;
    return found;
}

/* A name may be cut after its third letter. Gives its index, or WORDING_UNSAID. */
static int take_name(struct cursor *cursor, const char *const *names)
{
    struct span word = next_word(cursor);
    for (int i = 0; names[i] && word.size >= 3; i++) {
        if (strncmp(names[i], word.data, word.size) == 0) {
            cursor->at = word.data + word.size;
            take_byte(cursor, '.');
            return i;
        }
    }
    return WORDING_UNSAID;
}

/* Takes up to `most` digits, and returns how many there were. */
static int take_digits(struct cursor *cursor, int most, int *value)
{
    int count = 0, number = 0;
    for (; count < most && isdigit((unsigned char)*cursor->at); count++)
        number = number * 10 + (*cursor->at++ - '0');
    if (count > 0)
        *value = number;
    return count;
}

static int take_number(struct cursor *cursor, int *value)
{
    cursor->at += strspn(cursor->at, " ");
    return take_digits(cursor, DIGITS_MAX, value);
}

static bool take_unit(struct cursor *cursor, enum unit *unit)
{
    static const char *const names[] = {
        [UNIT_SECOND] = "s sec secs second seconds", [UNIT_MINUTE] = "m min mins minute minutes",
        [UNIT_HOUR] = "h hr hrs hour hours",         [UNIT_DAY] = "d day days",
        [UNIT_WEEK] = "w wk wks week weeks",         [UNIT_MONTH] = "mo month months",
        [UNIT_YEAR] = "y yr yrs year years",
    };
    for (*unit = UNIT_SECOND; *unit < COUNT(names); ++*unit)
        if (take_word(cursor, names[*unit]))
            return true;
    return false;
}

/* Each of the readers below may leave anything behind when it fails: see `attempt`. */

static bool read_age(struct cursor *cursor, struct time_wording *wording)
{
    wording->is_age = true;
    if (take_word(cursor, "now"))
        return true;
    take_word(cursor, "last past");
    wording->back = 1;
    if ((!take_word(cursor, "a an") && !take_number(cursor, &wording->back))
        || !take_unit(cursor, &wording->unit))
        return false;
    take_word(cursor, "ago");
    return true;
}

static bool read_relative(struct cursor *cursor, struct time_wording *wording)
{
    wording->unit = UNIT_DAY;
    wording->back = take_word(cursor, "yesterday");
    if (wording->back || take_word(cursor, "today"))
        return true;
    bool last = take_word(cursor, "last");
    wording->weekday = take_name(cursor, weekdays);
    wording->not_today = last;
    if (wording->weekday != WORDING_UNSAID)
        return true;
    wording->back = last;
    return (last || take_word(cursor, "this")) && take_unit(cursor, &wording->unit)
        && wording->unit >= UNIT_WEEK;
}

static bool read_year_first(struct cursor *cursor, struct time_wording *wording)
{
    int digits = take_number(cursor, &wording->year);
    char separator = *cursor->at;
    wording->unit = UNIT_DAY;
    if (digits == 8) {
        wording->day = wording->year % 100;
        wording->month = wording->year / 100 % 100;
        wording->year /= 10000;
        return true;
    }
    if (digits != 4 || !separator || !strchr("-/.", separator) || !take_byte(cursor, separator)
        || !take_digits(cursor, 2, &wording->month))
        return false;
    if (take_byte(cursor, separator))
        return take_digits(cursor, 2, &wording->day) > 0;
    wording->unit = UNIT_MONTH;
    return true;
}

static bool read_year_last(struct cursor *cursor, struct time_wording *wording)
{
    int first = 0, second = 0;
    int digits = take_number(cursor, &first);
    char separator = *cursor->at;
    if (digits < 1 || digits > 2 || !separator || !strchr("-/.", separator)
        || !take_byte(cursor, separator) || !take_digits(cursor, 2, &second))
        return false;
    bool has_year = take_byte(cursor, separator) && take_digits(cursor, 4, &wording->year) == 4;
    if (first <= 12 && second <= 12 && first != second)
        cursor->problem = "it is ambiguous, since either number could be the day or the month";
    else if (!has_year)
        cursor->problem = "a date in numbers needs a year of four digits";
    wording->unit = UNIT_DAY;
    wording->day = first > 12 ? first : second;
    wording->month = first > 12 ? second : first;
    return !cursor->problem;
}

/* Takes a number of this many digits, unless it is the hour of a time. */
static bool take_date_part(struct cursor *cursor, int least, int most, int *value)
{
    struct cursor ahead = *cursor;
    int number = 0;
    take_byte(&ahead, '-');
    int digits = take_number(&ahead, &number);
    if (digits < least || digits > most || *ahead.at == ':' || take_word(&ahead, "am pm"))
        return false;
    take_word(&ahead, "st nd rd th");
    *cursor = ahead;
    *value = number;
    return true;
}

static bool read_named_month(struct cursor *cursor, struct time_wording *wording)
{
    bool day_first = take_date_part(cursor, 1, 2, &wording->day);
    if (day_first && !take_byte(cursor, '-') && !take_byte(cursor, '.'))
        take_word(cursor, "of");
    int month = take_name(cursor, months);
    bool has_day = day_first || take_date_part(cursor, 1, 2, &wording->day);
    take_date_part(cursor, 4, 4, &wording->year);
    wording->month = month + 1;
    wording->unit = has_day ? UNIT_DAY : UNIT_MONTH;
    return month != WORDING_UNSAID;
}

static void read_fraction(struct cursor *cursor, struct time_wording *wording)
{
    int digits = take_digits(cursor, 3, &wording->millisecond);
    if (digits > 0)
        wording->precision = UNIT_MILLISECOND;
    for (; digits < 3; digits++)
        wording->millisecond *= 10;
    cursor->at += strspn(cursor->at, "0123456789");
}

static bool read_half_day(struct cursor *cursor, struct time_wording *wording)
{
    bool afternoon = take_word(cursor, "pm");
    if (!afternoon && !take_word(cursor, "am"))
        return wording->precision != UNIT_HOUR;
    bool valid = wording->hour >= 1 && wording->hour <= 12;
    wording->hour = wording->hour % 12 + (afternoon ? 12 : 0);
    return valid;
}

static bool read_time(struct cursor *cursor, struct time_wording *wording)
{
    bool compact = take_word(cursor, "t"); /* As in a trace's id. */
    take_word(cursor, "at");
    wording->has_time = true;
    wording->precision = UNIT_MINUTE;
    wording->hour = take_word(cursor, "noon") ? 12 : 0;
    if (wording->hour || take_word(cursor, "midnight"))
        return true;

    cursor->at += strspn(cursor->at, " ");
    if (!take_digits(cursor, 2, &wording->hour))
        return false;
    compact = compact && *cursor->at != ':';
    int *parts[] = { &wording->minute, &wording->second };
    wording->precision = UNIT_HOUR;
    for (size_t i = 0; i < COUNT(parts); i++) {
        if (compact ? !isdigit((unsigned char)*cursor->at) : !take_byte(cursor, ':'))
            break;
        if (take_digits(cursor, 2, parts[i]) != 2)
            return false;
        wording->precision--;
    }
    if (wording->precision == UNIT_SECOND && (take_byte(cursor, '.') || compact))
        read_fraction(cursor, wording);
    bool valid = read_half_day(cursor, wording);
    wording->precision = wording->precision == UNIT_HOUR ? UNIT_MINUTE : wording->precision;
    return valid;
}

static bool read_zone(struct cursor *cursor, struct time_wording *wording)
{
    wording->has_zone = true;
    bool named = take_word(cursor, "z utc gmt");
    cursor->at += strspn(cursor->at, " ");
    bool west = take_byte(cursor, '-');
    if (!west && !take_byte(cursor, '+'))
        return named;
    int hours = 0, minutes = 0;
    int digits = take_digits(cursor, 2, &hours);
    bool has_minutes = take_byte(cursor, ':') || isdigit((unsigned char)*cursor->at);
    if (digits == 0 || (has_minutes && take_digits(cursor, 2, &minutes) != 2))
        return false;
    wording->offset = (hours * 60 + minutes) * (west ? -60 : 60);
    return hours <= 14 && minutes < 60 && (named || wording->has_time);
}

/* A reader that fails changes nothing, except that it may leave a reason. */
static bool attempt(bool (*reader)(struct cursor *, struct time_wording *), struct cursor *cursor,
                    struct time_wording *wording)
{
    struct cursor ahead = *cursor;
    struct time_wording draft = *wording;
    bool read = reader(&ahead, &draft);
    cursor->problem = ahead.problem;
    if (read) {
        *cursor = ahead;
        *wording = draft;
    }
    return read;
}

static bool read_date(struct cursor *cursor, struct time_wording *wording)
{
    wording->weekday = take_name(cursor, weekdays);
    return attempt(read_year_first, cursor, wording) || attempt(read_named_month, cursor, wording)
        || attempt(read_year_last, cursor, wording);
}

static bool read_moment(struct cursor *cursor, struct time_wording *wording)
{
    attempt(read_time, cursor, wording);
    bool has_date = attempt(read_date, cursor, wording) || attempt(read_relative, cursor, wording);
    if (!has_date)
        wording->unit = UNIT_DAY;
    if (!wording->has_time)
        attempt(read_time, cursor, wording);
    if (!attempt(read_zone, cursor, wording) && wording->has_time && next_word(cursor).size >= 2
        && next_word(cursor).size <= 4)
        cursor->problem = "a zone must be UTC or an offset such as +02:00, since names repeat";
    return wording->has_time ? wording->unit == UNIT_DAY : has_date;
}

const char *time_wording_read(struct span text, struct time_wording *wording)
{
    text = span_trim(text);
    if (text.size >= TEXT_MAX)
        return UNKNOWN;
    if (text.size >= 2 && span_ends_with(text, "M")
        && isdigit((unsigned char)text.data[text.size - 2]))
        return "it is ambiguous: write min for minutes, or mo for months";

    char words[TEXT_MAX];
    normalize(text, words);
    struct cursor cursor = { .at = words };
    *wording = (struct time_wording){ .year = WORDING_UNSAID,
                                      .month = WORDING_UNSAID,
                                      .day = WORDING_UNSAID,
                                      .weekday = WORDING_UNSAID };
    if ((attempt(read_age, &cursor, wording) || attempt(read_moment, &cursor, wording))
        && cursor.at[strspn(cursor.at, " ")] == '\0')
        return NULL;
    return cursor.problem ? cursor.problem : UNKNOWN;
}
