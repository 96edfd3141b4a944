#include "common/mask/secrets.h"

#include "common/json/scan.h"
#include "common/memory.h"
#include "common/utf8.h"

#include <ctype.h>
#include <sodium.h>

/* Three levels of JSON in JSON, or of URL in URL. */
#define BACKSLASHES_MAX ((size_t)8)
#define PERCENT_LEVELS 3
#define READINGS_MAX 8

/* Text that stops after this much of a secret, and at least half, has been cut from it. */
#define CUT_SIZE_MIN ((size_t)16)

#define STEPS_PER_BYTE 16

struct needle {
    char *name;
    char *bytes;
    size_t size;
    bool is_base64;
};

/* One way to read the text at some place: `size` bytes of it stand for `bytes`. */
struct reading {
    size_t size;
    char bytes[4];
    size_t count;
};

struct attempt {
    const struct needle *needle;
    struct span text;
    size_t steps;
    size_t end;     /* Of the match. */
    size_t reached; /* The most of the needle that had matched when the text ran out. */
    bool ran_out;
};

static size_t read_percent(struct attempt *attempt, struct span text, struct reading *readings)
{
    size_t count = 0;
    for (size_t at = 1; count < PERCENT_LEVELS; at += 2) {
        if (text.size < at + 2) {
            attempt->ran_out = true;
            break;
        }
        int high = json_hex_digit(text.data[at]), low = json_hex_digit(text.data[at + 1]);
        if (high < 0 || low < 0)
            break;
        readings[count++] = (struct reading){ at + 2, { (char)(high << 4 | low) }, 1 };
        if (readings[count - 1].bytes[0] != '%')
            break;
    }
    return count;
}

static size_t count_backslashes(struct span text)
{
    size_t count = 0;
    while (count < size_min(text.size, BACKSLASHES_MAX) && text.data[count] == '\\')
        count++;
    return count;
}

static size_t read_backslashes(struct attempt *attempt, struct span text, struct reading *readings)
{
    static const size_t unit_size = sizeof("\\u0000") - 1;

    size_t run = count_backslashes(text), count = 0;
    attempt->ran_out |= text.size < 2 * (run + unit_size) && !span_has(text, '\n');

    /* The last backslash starts the escape. Each half of a surrogate pair has a run of its own. */
    char escape[12];
    struct span first = span_head(span_skip(text, run - 1), unit_size);
    struct span second = span_head(span_skip(text, 2 * (run - 1) + unit_size), unit_size);
    memcpy(escape, first.data, first.size);
    memcpy(escape + first.size, second.data, second.size);
    uint32_t point;
    size_t size = json_scan_escape(escape, escape + first.size + second.size, &point);
    if (size > 0) {
        readings[count].size = size + (run - 1) * (size > unit_size ? 2 : 1);
        readings[count].count = utf8_encode(point, readings[count].bytes);
        count++;
    }
    for (size_t doubled = BACKSLASHES_MAX; doubled >= 2; doubled /= 2)
        if (doubled <= run)
            readings[count++] = (struct reading){ doubled, { '\\' }, 1 };
    return count;
}

static bool fits(const struct needle *needle, size_t index, const struct reading *reading)
{
    char byte = reading->bytes[0], wanted = needle->bytes[index];
    if (reading->count > 1)
        return needle->size - index >= reading->count
            && memcmp(needle->bytes + index, reading->bytes, reading->count) == 0;
    if (needle->is_base64 && (byte == '-' || byte == '_'))
        return wanted == (byte == '-' ? '+' : '/');
    return byte == wanted || (byte == '+' && wanted == ' ');
}

static bool is_line_break(const struct reading *reading)
{
    return reading->bytes[0] == '\n' || reading->bytes[0] == '\r';
}

/* Only an escape can be read in several ways, so only an escape recurses. */
static bool match(struct attempt *attempt, size_t at, size_t index)
{
    const struct needle *needle = attempt->needle;
    for (; index < needle->size && attempt->steps > 0; at++, attempt->steps--) {
        struct span rest = span_skip(attempt->text, at);
        if (rest.size == 0) {
            attempt->ran_out = true;
            attempt->reached = index > attempt->reached ? index : attempt->reached;
            return false;
        }
        struct reading readings[READINGS_MAX], plain = { 1, { rest.data[0] }, 1 };
        size_t count = rest.data[0] == '%' ? read_percent(attempt, rest, readings)
            : rest.data[0] == '\\'         ? read_backslashes(attempt, rest, readings)
                                           : 0;
        bool may_wrap = needle->is_base64 && index > 0;
        for (const struct reading *each = readings; each < readings + count; each++) {
            size_t taken = fits(needle, index, each) ? each->count : 0;
            if ((taken || (may_wrap && is_line_break(each))) && attempt->steps > 1
                && (attempt->steps--, match(attempt, at + each->size, index + taken)))
                return true;
        }
        if (fits(needle, index, &plain))
            index++;
        else if (!may_wrap || !is_line_break(&plain))
            return false;
    }
    attempt->end = at;
    return index == needle->size;
}

static bool is_base64_digit(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("+/-_", byte));
}

static bool may_start(const struct secrets *secrets, struct span text, size_t at)
{
    return secrets->firsts[(unsigned char)text.data[at]]
        && (at + 1 == text.size || secrets->seconds[(unsigned char)text.data[at + 1]]);
}

/* Gives the longest match that starts here. `undecided` is set if more text could change that. */
static bool match_any(const struct secrets *secrets, struct span text, size_t at,
                      struct mask_hit *hit, bool *undecided)
{
    *hit = (struct mask_hit){ at, 0, NULL };
    for (const struct needle *needle = secrets->needles; needle < secrets->needles + secrets->count;
         needle++) {
        struct attempt attempt = { needle, text, .steps = needle->size * STEPS_PER_BYTE };
        bool found = match(&attempt, at, 0);
        *undecided |= !found && attempt.ran_out;
        if (!found && (attempt.reached < CUT_SIZE_MIN || attempt.reached < needle->size / 2))
            continue;
        size_t end = found ? attempt.end : text.size;
        /* The next digit holds the secret's last bits. */
        end += needle->is_base64 && end < text.size && is_base64_digit(text.data[end]);
        if (end - at > hit->size)
            *hit = (struct mask_hit){ at, end - at, needle->name };
    }
    return hit->size > 0;
}

bool secrets_find(void *secrets, struct span text, size_t from, struct mask_hit *hit)
{
    bool undecided = false;
    for (size_t at = from; at < text.size; at++)
        if (may_start(secrets, text, at) && match_any(secrets, text, at, hit, &undecided))
            return true;
    return false;
}

size_t secrets_settled(const struct secrets *secrets, struct span text)
{
    bool undecided = false;
    for (size_t at = 0; secrets->count > 0 && at < text.size; at++) {
        struct mask_hit hit;
        if (!may_start(secrets, text, at))
            continue;
        bool found = match_any(secrets, text, at, &hit, &undecided);
        if (undecided)
            return at;
        at += found ? hit.size - 1 : 0;
    }
    return text.size;
}

static void allow(bool *table, char byte)
{
    table[(unsigned char)byte] = table['%'] = table['\\'] = true;
    table['+'] |= byte == ' ';
    table['-'] |= byte == '+';
    table['_'] |= byte == '/';
}

static void add_needle(struct secrets *secrets, const char *name, struct span bytes, bool is_base64)
{
    *ARRAY_PUSH(secrets->needles, secrets->count) =
        (struct needle){ string_copy(name), span_copy(bytes), bytes.size, is_base64 };
    allow(secrets->firsts, bytes.data[0]);
    allow(secrets->seconds, bytes.data[1]);
    for (const char *after = "0123456789abcdefABCDEFunrt\"/\n\r"; *after; after++)
        secrets->seconds[(unsigned char)*after] = true;
}

/* A value may start at any of three places in a group. These digits depend on it alone. */
static void add_base64(struct secrets *secrets, const char *name, struct span value, size_t shift)
{
    size_t size = shift + value.size;
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    AUTO_FREE unsigned char *shifted = memory_new(size, 1);
    AUTO_FREE char *digits = memory_new(room, 1);
    memcpy(shifted + shift, value.data, value.size);
    sodium_bin2base64(digits, room, shifted, size, sodium_base64_VARIANT_ORIGINAL);
    struct span own = span_skip(span_head(span_of(digits), size * 8 / 6), (shift * 8 + 5) / 6);
    add_needle(secrets, name, own, true);
}

void secrets_add(struct secrets *secrets, const char *name, struct span value)
{
    if (value.size < SECRET_SIZE_MIN)
        return;
    add_needle(secrets, name, value, false);
    for (size_t shift = 0; shift < 3; shift++)
        add_base64(secrets, name, value, shift);
}

void secrets_free(struct secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        free(secrets->needles[i].name);
        free(secrets->needles[i].bytes);
    }
    free(secrets->needles);
}
