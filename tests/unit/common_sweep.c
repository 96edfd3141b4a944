/* Each sweep, in every instruction set that this processor has, against its scalar twin. */
#include "common/json/scan.h"
#include "common/json/writer.h"
#include "common/mask/secrets.h"
#include "common/sweep/sweep.h"
#include "common/utf8.h"
#include "tests/unit/support/test.h"

#include <ctype.h>
#include <sys/mman.h>

#define BLOCK ((size_t)64)
#define PICK(choices) ((choices)[test_random(COUNT(choices))])
#define EACH_SWEEPS(each)                                                                          \
    for (const struct sweeps *const *each##_at = usable(), *(each); ((each) = *each##_at);         \
         each##_at++)

static const struct sweeps *const *usable(void)
{
    static const struct sweeps *all[8];
    for (size_t i = 0; !all[0] || (i > 0 && all[i - 1]); i++)
        all[i] = sweeps_usable(i);
    return all;
}

/* Each assertion costs Check a write, so long loops speak only when they fail. */
static void require(bool holds, const char *who, const char *claim, struct span text)
{
    if (!holds)
        ck_abort_msg("%s: not so that %s: %.*s", who, claim, (int)text.size, text.data);
}

/* A copy that touches a page which cannot be read, at its start or at its end. */
static struct span fenced(struct span text, bool at_end)
{
    const size_t size = 64 * KIB;
    static char *pages;
    if (!pages) {
        pages = mmap(NULL, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ck_assert(pages != MAP_FAILED && mprotect(pages + size, size, PROT_READ | PROT_WRITE) == 0);
    }
    char *copy = pages + (at_end ? 2 * size - text.size : size);
    return (struct span){ memcpy(copy, text.data, text.size), text.size };
}

static void pad(struct buffer *out, size_t size)
{
    memset(buffer_reserve(out, size), 'x', size);
    out->size += size;
}

TEST(utf8_check_matches_its_scalar_twin_across_every_edge)
{
    /* Both sides of each boundary in the table of well-formed sequences. */
    static const char edges[] = "a\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xDF\xE0\xE1\xED\xEF\xF0\xF1"
                                "\xF4\xF5";
    static const size_t offsets[] = { 0, 14, 30, 60, 61, 62, 63, 64, 124, 125, 126, 127 };
    const size_t base = sizeof(edges) - 1;
    char bytes[4 * BLOCK];
    size_t valid = 0;
    for (size_t trial = 0; trial < base * base * base * base; trial++) {
        char changed[4];
        for (size_t place = 0, rest = trial; place < 4; place++, rest /= base)
            changed[place] = edges[rest % base];
        size_t prefix = utf8_valid_prefix((struct span){ changed, 4 });
        valid += prefix == 4;
        /* What is valid, or nearly, goes in every place. The rest take turns. */
        for (size_t i = 0; i < (prefix >= 2 ? 2 * COUNT(offsets) : 2); i++) {
            size_t offset = offsets[(trial + i / 2) % COUNT(offsets)];
            memcpy((char *)memset(bytes, 'a', sizeof(bytes)) + offset, changed, 4);
            struct span text =
                fenced((struct span){ bytes, offset + 4 + i % 2 * BLOCK }, trial % 2);
            EACH_SWEEPS (each)
                require(each->is_utf8(text) == (prefix == 4), each->name, "they agree", text);
            require(utf8_is_valid(text) == (prefix == 4), "utf8", "they agree", text);
        }
    }
    ck_assert_uint_gt(valid, 0);
}

TEST(utf8_check_matches_its_scalar_twin_for_each_pair_of_bytes)
{
    for (size_t trial = 0; trial < 3 * 0x10000; trial++) {
        const char bytes[] = { (char)(trial >> 8), (char)trial, '\x80', '\x80' };
        struct span text = { bytes, 2 + trial / 0x10000 };
        EACH_SWEEPS (each)
            require(each->is_utf8(text) == (utf8_valid_prefix(text) == text.size), each->name,
                    "they agree", text);
    }
}

/* Returns whether the string is sound. */
static bool compare_string(struct span source)
{
    struct span text = fenced(source, test_random(4));
    const char *end = text.data + text.size;
    bool expected_lone = false;
    const char *stop = json_scan_string(text.data, end, &expected_lone);
    const char *expected = stop < end && *stop == '"' ? stop : NULL;
    EACH_SWEEPS (each) {
        bool lone = false;
        require(each->close_string(text, &lone) == expected, each->name, "they end alike", text);
        require(!expected || lone == expected_lone, each->name, "they pair alike", text);
    }
    return expected != NULL;
}

TEST(string_check_matches_its_scalar_twin_for_each_byte_of_an_escape_in_each_place)
{
    static const char escapes[] = "\\ud83d\\uDE00\\\\\\n\"";
    AUTO(buffer_free) struct buffer text = { 0 };
    for (size_t offset = BLOCK - sizeof(escapes); offset <= BLOCK; offset++) {
        for (size_t trial = 0; trial < 256 * (sizeof(escapes) - 1); trial++) {
            text.size = 0;
            pad(&text, offset);
            buffer_append_string(&text, escapes);
            text.data[offset + trial / 256] = (char)trial;
            compare_string(buffer_span(&text));
        }
    }
}

TEST(string_check_matches_its_scalar_twin_on_random_strings)
{
    static const char *const sound[] = {
        "a",   "u",   "é",       "\\\\",    "\\\\\\\\", "\\\"",           "\\n",
        "\\/", "\\b", "\\u00e9", "\\ud7ff", "\\uE000",  "\\ud83d\\ude00", "\\uDBFF\\uDC00"
    };
    static const char *const odd[] = { "\\", "\"", "\\ud800", "\\udfff", "\\u12", "\n", "\\x" };
    AUTO(buffer_free) struct buffer text = { 0 };
    size_t closed = 0;
    const size_t rounds = 60000;
    for (size_t round = 0; round < rounds; round++) {
        text.size = 0;
        pad(&text, round % (2 * BLOCK));
        for (size_t count = test_random(40), kinds = 1 + test_random(COUNT(sound)); count--;)
            buffer_append_string(&text, test_random(30) ? sound[test_random(kinds)] : PICK(odd));
        for (size_t count = round % 8 ? 0 : test_random(2 * BLOCK); count--;)
            buffer_append_string(&text, "\\\\");
        buffer_append_string(&text, test_random(10) ? "\"" : "");
        for (size_t count = test_random(4); count--;)
            buffer_append_string(&text, PICK(odd));
        closed += compare_string(buffer_span(&text));
    }
    ck_assert(closed > rounds / 2 && closed < rounds - rounds / 10);
}

TEST(a_short_text_is_found_in_each_place)
{
    struct span part = span_of("Base64\"");
    AUTO(buffer_free) struct buffer bytes = { 0 };
    for (size_t size = part.size; size < 3 * BLOCK; size++) {
        for (size_t trial = 0; trial < 2 * (size - part.size + 1); trial++) {
            bytes.size = 0;
            pad(&bytes, size);
            memcpy(bytes.data + trial / 2, trial % 2 ? part.data : "Base32\"", part.size);
            struct span text = fenced(buffer_span(&bytes), test_random(2));
            EACH_SWEEPS (each)
                require(each->contains(text, part) == trial % 2, each->name, "it is told", text);
        }
    }
}

/* Writes a character of a secret in one of the ways that are recognised. */
static void disguise(struct buffer *out, unsigned char byte, size_t rarity)
{
    static const char *const breaks[] = { ".", "..", "\n", "\r\n", "\\n", "%2E", "\\\\r%0a" };
    static const char *const prefixes[] = { "%", "%25", "%2525", "\\u00", "\\\\u00" };
    if (test_random(rarity) == 0 && byte < 0x80)
        buffer_format(out, "%s%02x", PICK(prefixes), byte);
    else if (test_random(rarity) == 0 && byte && strchr(" +/", byte))
        buffer_append_byte(out, (char)(byte == ' ' ? '+' : byte == '+' ? '-' : '_'));
    else
        buffer_append_byte(out, (char)(test_random(rarity) ? byte : toupper(byte)));
    if (test_random(2 * rarity) == 0)
        buffer_append_string(out, breaks[test_random(test_random(2) ? 2 : COUNT(breaks))]);
}

/* Knows a new secret, and writes a text in which one of its forms may stand, whole or cut. */
static void hide_secret(struct secrets *secrets, struct buffer *text)
{
    static const char *const pieces[] = { "u", "n", "0", "2", "5", "Zq", "d8", "~?>", "+",
                                          "/", "-", " ", ".", "%", "\"", "\n", "\\",  "é" };
    static const char *const around[] = {
        "\\", "%", "\\u", "word ", "\"", "\n", "中", "😀", "...."
    };
    AUTO(buffer_free) struct buffer secret = { 0 };
    AUTO(buffer_free) struct buffer form = { 0 };
    size_t kinds = 6 + test_random(COUNT(pieces) - 5);
    for (size_t size = SECRET_SIZE_MIN + test_random(28); secret.size < size;)
        buffer_append_string(&secret, pieces[test_random(kinds)]);
    secrets_add(secrets, "T", buffer_span(&secret));
    if (test_random(2))
        json_put_base64(&(struct json_writer){ .out = &form }, NULL, buffer_span(&secret));
    else
        buffer_append(&form, buffer_span(&secret));

    pad(text, test_random(2 * BLOCK));
    for (size_t count = test_random(6); count--;)
        buffer_append_string(text, PICK(around));
    size_t rarity = (size_t)1 << test_random(7);
    struct span shown = span_head(buffer_span(&form), test_random(4 * form.size));
    for (size_t i = 0; i < shown.size; i++)
        disguise(text, (unsigned char)shown.data[i], rarity);
    for (size_t count = test_random(2) * test_random(100); count--;)
        buffer_append_string(text, PICK(around));
}

/* As a JSON string, in which any character may be escaped. */
static void quote_somehow(struct span text, struct buffer *out)
{
    size_t rarity = (size_t)1 << test_random(8);
    uint32_t point;
    buffer_append_byte(out, '"');
    for (size_t size; (size = utf8_decode(text, &point)); text = span_skip(text, size)) {
        if (test_random(rarity) == 0 && point > 0xFFFF)
            buffer_format(out, "\\u%x\\u%x", 0xD7C0 + (point >> 10), 0xDC00 | (point & 0x3FF));
        else if (point <= 0xFFFF && (test_random(rarity) == 0 || point == '\r'))
            buffer_format(out, "\\u%04X", point);
        else if (json_is_stop(text.data[0]))
            buffer_format(out, "\\%c", point == '\n' ? 'n' : text.data[0]);
        else
            buffer_append(out, span_head(text, size));
    }
    buffer_append_byte(out, '"');
}

static void compare_sifts(const struct strainer *strainer, struct span text)
{
    for (size_t from = 0, at = 0; from < text.size; from = at += STRAINER_STEP) {
        uint64_t starts = sweeps_baseline.sift(strainer, text, &at);
        EACH_SWEEPS (each) {
            size_t its_at = from;
            require(each->sift(strainer, text, &its_at) == starts && its_at == at, each->name,
                    "it sifts as the baseline does", text);
        }
    }
}

TEST(the_strainer_lets_through_all_that_is_found_without_it)
{
    const size_t rounds = 6000;
    size_t found = 0, cleared = 0;
    for (size_t round = 0; round < rounds; round++) {
        AUTO(secrets_free) struct secrets secrets = { 0 };
        AUTO(buffer_free) struct buffer plain = { 0 };
        AUTO(buffer_free) struct buffer quoted = { 0 };
        hide_secret(&secrets, &plain);
        struct span text = span_head(buffer_span(&plain), utf8_valid_prefix(buffer_span(&plain)));
        quote_somehow(text, &quoted);
        struct span source = fenced(buffer_span(&quoted), round % 2);
        compare_sifts(&secrets.strainer, source);
        bool may_find = secrets_may_find(&secrets, source);

        text = fenced(text, round % 2);
        compare_sifts(&secrets.strainer, text);
        struct mask_hit hit = { 0 }, expected = { 0 };
        bool is_found = secrets_find(&secrets, text, 0, &hit);

        /* The twin is a strainer that holds nothing back. */
        memset(&secrets.strainer, 0xFF, sizeof(secrets.strainer));
        secrets.strainer.reach = STRAINER_HEAD_MIN;
        secrets.strainer.takes_foreign = true;
        require(secrets_find(&secrets, text, 0, &expected) == is_found
                    && (!is_found || (hit.start == expected.start && hit.size == expected.size)),
                "the strainer", "the hit is the same", text);
        require(may_find || !is_found, "the strainer", "the source is suspect",
                buffer_span(&quoted));
        found += is_found;
        cleared += !may_find;
    }
    ck_assert_uint_gt(found, rounds / 3);
    ck_assert_uint_gt(cleared, rounds / 10);
}
