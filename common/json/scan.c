#include "common/json/scan.h"

#include "common/utf8.h"

/* What each escape of two bytes stands for. */
static const unsigned char meanings[256] = {
    ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
};

int json_hex_digit(char digit)
{
    /* One more than each digit's value. A table has no branch to guess. */
    static const unsigned char successors[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
    };
    return successors[(unsigned char)digit] - 1;
}

static bool scan_unit(const char *at, const char *end, uint32_t *unit)
{
    if ((size_t)(end - at) < JSON_UNIT_SIZE || at[0] != '\\' || at[1] != 'u')
        return false;
    *unit = 0;
    for (size_t i = 2; i < JSON_UNIT_SIZE; i++) {
        int digit = json_hex_digit(at[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

size_t json_scan_escape(const char *at, const char *end, uint32_t *point)
{
    if (end - at < 2)
        return 0;
    *point = meanings[(unsigned char)at[1]];
    if (*point)
        return 2;
    if (!scan_unit(at, end, point))
        return 0;

    uint32_t low;
    if ((*point & 0xFC00) != 0xD800 || !scan_unit(at + JSON_UNIT_SIZE, end, &low)
        || (low & 0xFC00) != 0xDC00)
        return JSON_UNIT_SIZE;
    *point = utf16_join(*point, low);
    return 2 * JSON_UNIT_SIZE;
}

const char *json_scan_string(const char *at, const char *end, bool *lone_surrogate)
{
    for (;;) {
        at = json_scan_plain_scalar(at, end);
        uint32_t point;
        size_t size = at < end && *at == '\\' ? json_scan_escape(at, end, &point) : 0;
        if (size == 0)
            return at;
        *lone_surrogate |= point >= 0xD800 && point <= 0xDFFF;
        at += size;
    }
}

__attribute__((flatten)) size_t json_unescape(struct span source, char *out)
{
    const char *at = source.data, *end = at + source.size;
    char *to = out;
    while (at < end) {
        /* Text never grows as it is decoded, so there is room for a whole vector. */
        if ((size_t)(end - at) >= VECTOR_SIZE) {
            vector_bytes bytes = vector_load(at);
            vector_store(to, bytes);
            vector_flags backslashes = (vector_flags)(bytes == '\\');
            if (!vector_any(backslashes)) {
                at += VECTOR_SIZE;
                to += VECTOR_SIZE;
                continue;
            }
            at += vector_first(backslashes);
            to += vector_first(backslashes);
        }
        uint32_t point;
        size_t size = *at == '\\' ? json_scan_escape(at, end, &point) : 0;
        if (size == 0)
            *to++ = *at++;
        else if (point < 0x80)
            *to++ = (char)point;
        else
            to += utf8_encode(point, to);
        at += size;
    }
    return (size_t)(to - out);
}

const char *json_base64_sibling(const char *name, char room[JSON_SIBLING_MAX])
{
    static const char suffix[] = "Base64";
    size_t size = strnlen(name, JSON_SIBLING_MAX - sizeof(suffix));
    memcpy(mempcpy(room, name, size), suffix, sizeof(suffix));
    return room;
}
