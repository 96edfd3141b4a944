#include "common/json/scan.h"

#include "common/utf8.h"

#define UNIT_SIZE ((size_t)6) /* \uXXXX */

int json_hex_digit(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    int lower = digit | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static bool scan_unit(const char *at, const char *end, uint32_t *unit)
{
    if ((size_t)(end - at) < UNIT_SIZE || at[0] != '\\' || at[1] != 'u')
        return false;
    *unit = 0;
    for (size_t i = 2; i < UNIT_SIZE; i++) {
        int digit = json_hex_digit(at[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

size_t json_scan_escape(const char *at, const char *end, uint32_t *point)
{
    static const unsigned char meanings[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };

    if (end - at < 2)
        return 0;
    *point = meanings[(unsigned char)at[1]];
    if (*point)
        return 2;
    if (!scan_unit(at, end, point))
        return 0;

    uint32_t low;
    if ((*point & 0xFC00) != 0xD800 || !scan_unit(at + UNIT_SIZE, end, &low)
        || (low & 0xFC00) != 0xDC00)
        return UNIT_SIZE;
    *point = utf16_join(*point, low);
    return 2 * UNIT_SIZE;
}

/* The end of one or more digits, or NULL. */
static const char *scan_digits(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

const char *json_scan_number(const char *at, const char *end)
{
    if (at < end && *at == '-')
        at++;
    const char *whole = at;
    at = scan_digits(at, end);
    if (!at || (*whole == '0' && at - whole > 1))
        return NULL;
    if (at < end && *at == '.')
        at = scan_digits(at + 1, end);
    if (at && at < end && (*at == 'e' || *at == 'E')) {
        bool has_sign = end - at > 1 && (at[1] == '+' || at[1] == '-');
        at = scan_digits(at + 1 + has_sign, end);
    }
    return at;
}
