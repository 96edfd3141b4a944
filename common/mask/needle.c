#include "common/mask/needle.h"

#include "common/json/scan.h"
#include "common/utf8.h"

#include <ctype.h>

/* Three levels of JSON in JSON, or of URL in URL. */
#define BACKSLASHES_MAX ((size_t)8)
#define PERCENT_LEVELS 3
#define READINGS_MAX 8

/* Between two digits may come a host name's dot, or a line feed after a carriage return. */
#define BREAKS_MAX 2
#define WRAPPED_LINE_MIN ((size_t)16)

/* One way to read the text at some place: `size` bytes of it stand for `bytes`. */
struct reading {
    size_t size;
    char bytes[4];
    size_t count;
};

/* Every way to read the text at some place. The plain one is the last. */
struct readings {
    struct reading items[READINGS_MAX];
    size_t count;
    bool ran_out; /* More text could add one. */
};

/*
 * Only a backslash or a percent sign of the secret can fit several readings. An encoder spells each
 * the same way throughout, so a match chooses at most twice, however long the secret or the text.
 */
struct progress {
    size_t at;
    size_t index;
    size_t breaks;
    size_t spelled[2]; /* The sizes that those two have in this text, or 0. */
};

struct attempt {
    const struct needle *needle;
    size_t goal; /* How much of it must match. */
    struct span text;
    size_t end;     /* Of the match. */
    size_t reached; /* The most of the needle that had matched when the text ran out. */
    bool ran_out;
};

static void add_reading(struct readings *readings, size_t size, char byte)
{
    readings->items[readings->count++] = (struct reading){ size, { byte }, 1 };
}

static void read_percent(struct span text, struct readings *readings)
{
    for (size_t at = 1; readings->count < PERCENT_LEVELS; at += 2) {
        if (text.size < at + 2) {
            readings->ran_out = !span_has(text, '\n');
            break;
        }
        int high = json_hex_digit(text.data[at]), low = json_hex_digit(text.data[at + 1]);
        if (high < 0 || low < 0)
            break;
        add_reading(readings, at + 2, (char)(high << 4 | low));
        if ((high << 4 | low) != '%')
            break;
    }
}

static size_t count_backslashes(struct span text)
{
    size_t count = 0;
    while (count < size_min(text.size, BACKSLASHES_MAX) && text.data[count] == '\\')
        count++;
    return count;
}

static void read_backslashes(struct span text, struct readings *readings)
{
    size_t run = count_backslashes(text);
    readings->ran_out = text.size < 2 * (run + JSON_UNIT_SIZE) && !span_has(text, '\n');

    /* The last backslash starts the escape. Each half of a surrogate pair has a run of its own. */
    char escape[12];
    struct span first = span_head(span_skip(text, run - 1), JSON_UNIT_SIZE);
    struct span second = span_head(span_skip(text, 2 * (run - 1) + JSON_UNIT_SIZE), JSON_UNIT_SIZE);
    if (count_backslashes(span_skip(text, run - 1 + JSON_UNIT_SIZE)) < run)
        second.size = 0;
    memcpy(escape, first.data, first.size);
    memcpy(escape + first.size, second.data, second.size);
    uint32_t point;
    size_t size = json_scan_escape(escape, escape + first.size + second.size, &point);
    if (size > 0) {
        struct reading *reading = &readings->items[readings->count++];
        reading->size = size + (run - 1) * (size > JSON_UNIT_SIZE ? 2 : 1);
        reading->count = utf8_encode(point, reading->bytes);
    }
    for (size_t doubled = BACKSLASHES_MAX; doubled >= 2; doubled /= 2)
        if (doubled <= run)
            add_reading(readings, doubled, '\\');
}

static void read_at(struct span text, size_t at, struct readings *readings)
{
    readings->count = 0;
    readings->ran_out = at == text.size;
    if (at == text.size)
        return;
    if (text.data[at] == '%')
        read_percent(span_skip(text, at), readings);
    else if (text.data[at] == '\\')
        read_backslashes(span_skip(text, at), readings);
    add_reading(readings, 1, text.data[at]);
}

static bool fits(const struct needle *needle, size_t index, const struct reading *reading)
{
    char byte = reading->bytes[0], wanted = needle->bytes[index];
    if (reading->count > 1)
        return needle->size - index >= reading->count
            && memcmp(needle->bytes + index, reading->bytes, reading->count) == 0;
    if (needle->radix)
        return byte != ' ' && needle_fold(byte) == (unsigned char)wanted;
    return byte == wanted || (byte == '+' && wanted == ' ')
        || (isalpha((unsigned char)byte) && needle_fold(byte) == needle_fold(wanted));
}

static bool advance(const struct needle *needle, const struct reading *reading,
                    struct progress *progress)
{
    char byte = reading->bytes[0];
    progress->at += reading->size;
    if (!fits(needle, progress->index, reading))
        return (byte == '.' || (needle->radix && (byte == '\n' || byte == '\r')))
            && progress->index > 0 && progress->breaks++ < BREAKS_MAX;
    progress->index += reading->count;
    progress->breaks = 0;
    if (byte != '\\' && byte != '%')
        return true;
    size_t *spelled = &progress->spelled[byte == '%'];
    *spelled = *spelled ? *spelled : reading->size;
    return *spelled == reading->size;
}

static bool match(struct attempt *attempt, struct progress now)
{
    while (now.index < attempt->goal) {
        struct readings readings;
        read_at(attempt->text, now.at, &readings);
        attempt->ran_out |= readings.ran_out;
        if (readings.ran_out && now.index > attempt->reached)
            attempt->reached = now.index;

        struct progress onward = now;
        for (size_t i = 0; i < readings.count; i++) {
            struct progress next = now;
            if (!advance(attempt->needle, &readings.items[i], &next))
                continue;
            if (memcmp(next.spelled, now.spelled, sizeof(now.spelled)) == 0)
                onward = next;
            else if (match(attempt, next))
                return true;
        }
        if (onward.at == now.at)
            return false;
        now = onward;
    }
    attempt->end = now.at;
    return true;
}

static bool is_base64_digit(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("+/-_", byte));
}

/* A line of prose is not held back because its last letter could start a secret in base64. */
static bool ends_in_prose(struct span text)
{
    if (!span_ends_with(text, "\n"))
        return false;
    size_t end = text.size - (span_ends_with(text, "\r\n") ? 2 : 1);
    for (size_t at = end - size_min(end, WRAPPED_LINE_MIN); at < end; at++)
        if (!is_base64_digit(text.data[at]))
            return true;
    return false;
}

/* Keeps the longer of this needle's match and `hit`. */
static void match_needle(const struct needle *needle, struct span text, size_t enough,
                         struct mask_hit *hit, bool *undecided)
{
    struct attempt attempt = { .needle = needle,
                               .goal = size_min(needle->size, enough),
                               .text = text };
    bool found = match(&attempt, (struct progress){ .at = hit->start });
    *undecided |= !found && attempt.ran_out
        && !(enough == NEEDLE_WHOLE && needle->radix && ends_in_prose(text));
    if (!found && (attempt.reached < NEEDLE_CUT_MIN || attempt.reached < needle->size / 2))
        return;
    size_t end = found ? attempt.end : text.size;
    /* The next digit holds the secret's last bits. */
    end += needle->radix && needle->radix->group > 1 && end < text.size
        && is_base64_digit(text.data[end]);
    if (end - hit->start > hit->size)
        *hit = (struct mask_hit){ hit->start, end - hit->start, needle->name };
}

bool needles_match(struct needle *const needles[256], struct span text, size_t at, size_t enough,
                   struct mask_hit *hit, bool *undecided)
{
    *hit = (struct mask_hit){ at, 0, NULL };
    struct readings readings;
    read_at(text, at, &readings);
    *undecided |= readings.ran_out;
    for (size_t i = 0; i < readings.count; i++) {
        char first = readings.items[i].bytes[0];
        if (i > 0 && first == readings.items[i - 1].bytes[0])
            continue;
        for (const struct needle *each = needles[needle_fold(first)]; each; each = each->next)
            match_needle(each, text, enough, hit, undecided);
    }
    return hit->size > 0;
}
