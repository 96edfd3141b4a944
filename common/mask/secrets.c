#include "common/mask/secrets.h"

#include "common/json/scan.h"
#include "common/json/writer.h"
#include "common/mask/needle.h"
#include "common/memory.h"
#include "common/sweep/sweep.h"

/* How much source is decoded around a place that passed the strainer. */
#define EXCERPT_BEFORE ((size_t)64)
#define EXCERPT_AFTER ((size_t)160)

/* NOLINTNEXTLINE(misc-redundant-expression): they are equal today, and may drift. */
_Static_assert(SECRET_SIZE_MIN >= STRAINER_HEAD_MIN && NEEDLE_CUT_MIN >= STRAINER_HEAD,
               "every hit starts with a head");

static const struct radix radixes[] = {
    { "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz0123456789+/", 6, 3 },
    { "abcdefghijklmnopqrstuvwxyz234567", 5, 5 },
    { "0123456789abcdef", 4, 1 },
};

static bool is_plain(char byte)
{
    return byte != '%' && byte != '\\' && byte != '\n' && byte != '\r';
}

static bool may_start(const struct secrets *secrets, struct span text, size_t at)
{
    if (!is_plain(text.data[at]) || at + 1 == text.size)
        return true;
    unsigned char second = needle_fold(text.data[at + 1]);
    return secrets->pairs[needle_fold(text.data[at])][second / 64] >> second % 64 & 1;
}

bool secrets_find(void *context, struct span text, size_t from, struct mask_hit *hit)
{
    const struct secrets *secrets = context;
    bool undecided = false;
    for (size_t at = from; secrets->count > 0 && at < text.size; at += STRAINER_STEP) {
        uint64_t starts = sweeps()->sift(&secrets->strainer, text, &at);
        if (!starts)
            break;
        for (; starts; starts &= starts - 1) {
            size_t start = at + (size_t)__builtin_ctzll(starts);
            if (may_start(secrets, text, start)
                && needles_match(secrets->needles, text, start, NEEDLE_WHOLE, hit, &undecided))
                return true;
        }
    }
    return false;
}

/* A place at `at` or just before it that is inside no escape of JSON source, or SIZE_MAX. */
static size_t outside_escapes(struct span source, size_t at)
{
    size_t back = size_min(at, JSON_UNIT_SIZE - 1);
    const char *backslash = memrchr(source.data + at - back, '\\', back);
    if (!backslash)
        return at;
    /* The first of a run starts an escape. */
    size_t start = (size_t)(backslash - source.data);
    while (start > 0 && source.data[start - 1] == '\\' && at - start <= EXCERPT_BEFORE)
        start--;
    return at - start <= EXCERPT_BEFORE ? start : SIZE_MAX;
}

/* Decodes the source around the places `first` to `last`, to see if a head may start at one. */
static bool may_start_decoded(const struct secrets *secrets, struct span source, size_t first,
                              size_t last)
{
    size_t start = outside_escapes(source, first);
    if (start == SIZE_MAX)
        return true;
    source = span_skip(source, start);
    char room[EXCERPT_BEFORE + STRAINER_STEP + EXCERPT_AFTER];
    /* An escape that `last` cuts in two counts for more than it would whole. */
    size_t places = json_unescape(span_head(source, last - start + 1), room);
    struct span excerpt = span_head(source, last - start + EXCERPT_AFTER);
    struct span text = { room, json_unescape(excerpt, room) };
    bool is_cut = excerpt.size < source.size;
    if (is_cut)
        text.size -= 2 * JSON_UNIT_SIZE; /* The last character may be half of one. */
    if (is_cut && places >= text.size)
        return true;

    bool undecided = false;
    struct mask_hit hit;
    for (size_t at = 0; at < size_min(places, text.size); at++)
        if (may_start(secrets, text, at)
            && needles_match(secrets->needles, text, at, STRAINER_HEAD, &hit, &undecided))
            return true;
    return is_cut && undecided;
}

/* As may_start, for source. Most places that pass the strainer are at the escape of a line end. */
static bool may_start_undecoded(const struct secrets *secrets, struct span source, size_t at)
{
    uint32_t point;
    if (source.data[at] != '\\')
        return may_start(secrets, source, at);
    return json_scan_escape(source.data + at, source.data + source.size, &point) != 2
        || point == '\\' || secrets->needles[needle_fold((char)point)];
}

/* Every hit starts with a whole head, even one that the end of a string cuts short. */
bool secrets_may_find(void *context, struct span source)
{
    const struct secrets *secrets = context;
    for (size_t at = 0; secrets->count > 0 && at < source.size; at += STRAINER_STEP) {
        uint64_t starts = sweeps()->sift(&secrets->strainer, source, &at);
        if (!starts)
            break;
        while (starts
               && !may_start_undecoded(secrets, source, at + (size_t)__builtin_ctzll(starts)))
            starts &= starts - 1;
        if (starts
            && may_start_decoded(secrets, source, at + (size_t)__builtin_ctzll(starts),
                                 at + 63 - (size_t)__builtin_clzll(starts)))
            return true;
    }
    return false;
}

size_t secrets_settled(const struct secrets *secrets, struct span text)
{
    bool undecided = false;
    for (size_t at = 0; secrets->count > 0 && at < text.size; at++) {
        struct mask_hit hit;
        if (!may_start(secrets, text, at))
            continue;
        bool found = needles_match(secrets->needles, text, at, NEEDLE_WHOLE, &hit, &undecided);
        if (undecided)
            return at;
        at += found ? hit.size - 1 : 0;
    }
    return text.size;
}

static void add_needle(struct secrets *secrets, const char *name, struct span bytes,
                       const struct radix *radix)
{
    unsigned char first = needle_fold(bytes.data[0]);
    struct needle *needle = memory_new(1, sizeof(*needle));
    *needle = (struct needle){ secrets->needles[first], string_copy(name), span_copy(bytes),
                               bytes.size, radix };
    secrets->needles[first] = needle;
    secrets->count++;
    strainer_add(&secrets->strainer, bytes);
    const unsigned char seconds[] = { needle_fold(bytes.data[1]), '.', '%', '\\', '\n', '\r' };
    for (size_t i = 0; i < COUNT(seconds); i++)
        secrets->pairs[first][seconds[i] / 64] |= UINT64_C(1) << seconds[i] % 64;
}

/* A value may start at any place in a group of digits. These digits depend on it alone. */
static void add_digits(struct secrets *secrets, const char *name, struct span value,
                       const struct radix *radix, size_t shift)
{
    AUTO(buffer_free) struct buffer digits = { 0 };
    size_t first = (radix->bits - shift * 8 % radix->bits) % radix->bits;
    for (size_t at = first; at + radix->bits <= value.size * 8; at += radix->bits) {
        size_t digit = 0;
        for (size_t bit = at; bit < at + radix->bits; bit++)
            digit = digit << 1 | ((unsigned char)value.data[bit / 8] >> (7 - bit % 8) & 1);
        buffer_append_byte(&digits, radix->digits[digit]);
    }
    add_needle(secrets, name, buffer_span(&digits), radix);
}

static void add_form(struct secrets *secrets, const char *name, struct span form)
{
    add_needle(secrets, name, form, NULL);
    for (size_t i = 0; i < COUNT(radixes); i++)
        for (size_t shift = 0; shift < radixes[i].group; shift++)
            add_digits(secrets, name, form, &radixes[i], shift);
}

void secrets_add(struct secrets *secrets, const char *name, struct span value)
{
    if (value.size < SECRET_SIZE_MIN)
        return;
    add_form(secrets, name, value);

    /* A JSON document may itself be put in a URL or in base64. */
    AUTO(buffer_free) struct buffer quoted = { 0 };
    json_put_text(&(struct json_writer){ .out = &quoted }, NULL, value);
    struct span escaped = { quoted.data + 1, quoted.size - 2 };
    if (!span_equals(escaped, value))
        add_form(secrets, name, escaped);
}

void secrets_free(struct secrets *secrets)
{
    for (size_t i = 0; secrets->count > 0 && i < COUNT(secrets->needles); i++) {
        for (struct needle *needle; (needle = secrets->needles[i]); free(needle)) {
            secrets->needles[i] = needle->next;
            free(needle->name);
            free(needle->bytes);
        }
    }
}
