#include "common/json/number.h"

#include "common/json/scan.h"

/* Far past any exponent that digits in memory could offset, and far from overflow. */
#define EXPONENT_MAX (INT64_C(1) << 60)

/* Ten times a remainder must fit in 128 bits. */
#define DIVISOR_DIGITS_MAX 37

/* The value is sign × 0.DIGITS × 10^exponent. */
struct decimal {
    int sign;
    struct span digits; /* From the first that is not 0. A point among them is skipped. */
    int64_t exponent;
};

static int64_t read_exponent(struct span text)
{
    bool negative = span_starts_with(text, "-");
    if (negative || span_starts_with(text, "+"))
        text = span_skip(text, 1);
    int64_t exponent = 0;
    if (text.size > 0 && (!span_to_count(text, &exponent) || exponent > EXPONENT_MAX))
        exponent = EXPONENT_MAX;
    return negative ? -exponent : exponent;
}

static struct decimal decimal_of(const struct json *number)
{
    bool negative = number->data[0] == '-';
    struct span text = span_skip(json_source(number), negative);
    size_t size = 0;
    while (size < text.size && text.data[size] != 'e' && text.data[size] != 'E')
        size++;

    struct decimal decimal = { .exponent = read_exponent(span_skip(text, size + 1)) };
    const char *point = memchr(text.data, '.', size);
    decimal.exponent += point ? point - text.data : (int64_t)size;
    size_t first = 0;
    for (; first < size && (text.data[first] == '0' || text.data[first] == '.'); first++)
        decimal.exponent -= text.data[first] == '0';
    decimal.digits = span_skip(span_head(text, size), first);
    if (decimal.digits.size > 0)
        decimal.sign = negative ? -1 : 1;
    return decimal;
}

/* After the last digit come zeros. */
static int next_digit(struct span *digits)
{
    if (span_starts_with(*digits, "."))
        *digits = span_skip(*digits, 1);
    int digit = digits->size > 0 ? digits->data[0] - '0' : 0;
    *digits = span_skip(*digits, 1);
    return digit;
}

static bool is_plain_digits(const struct json *number)
{
    return json_scan_digits(number->data, number->data + number->size)
        == number->data + number->size;
}

int json_number_compare(const struct json *a, const struct json *b)
{
    /* JSON has no leading zeros, so of two such numbers the longer is the larger. */
    if (is_plain_digits(a) && is_plain_digits(b))
        return a->size == b->size ? memcmp(a->data, b->data, a->size) : a->size > b->size ? 1 : -1;

    struct decimal left = decimal_of(a);
    struct decimal right = decimal_of(b);
    if (left.sign != right.sign || left.sign == 0)
        return left.sign - right.sign;
    if (left.exponent != right.exponent)
        return left.exponent > right.exponent ? left.sign : -left.sign;
    while (left.digits.size > 0 || right.digits.size > 0) {
        int order = next_digit(&left.digits) - next_digit(&right.digits);
        if (order != 0)
            return order * left.sign;
    }
    return 0;
}

bool json_to_integer(const struct json *value, int64_t *integer)
{
    if (!json_is(value, JSON_NUMBER))
        return false;
    if (span_to_count(json_source(value), integer))
        return true;

    struct decimal decimal = decimal_of(value);
    int64_t total = 0;
    for (int64_t place = 0; decimal.sign != 0 && place < decimal.exponent; place++)
        if (__builtin_mul_overflow(total, 10, &total)
            || __builtin_add_overflow(total, decimal.sign * next_digit(&decimal.digits), &total))
            return false;
    while (decimal.digits.size > 0)
        if (next_digit(&decimal.digits) != 0)
            return false;
    *integer = total;
    return true;
}

/* The value is sign × DIGITS × 10^exponent, and the digits do not end with 0. */
struct scaled {
    int sign;
    struct span digits;
    int64_t count;
    int64_t exponent;
};

static struct scaled scaled_of(const struct json *number)
{
    struct decimal decimal = decimal_of(number);
    struct span digits = decimal.digits;
    while (digits.size > 0 && digits.data[digits.size - 1] <= '0')
        digits.size--;
    int64_t count = (int64_t)digits.size - span_has(digits, '.');
    return (struct scaled){ decimal.sign, digits, count, count ? decimal.exponent - count : 0 };
}

bool json_number_is_whole(const struct json *value)
{
    return json_is(value, JSON_NUMBER)
        && (is_plain_digits(value) || scaled_of(value).exponent >= 0);
}

bool json_number_is_divisor(const struct json *value)
{
    if (!json_is(value, JSON_NUMBER))
        return false;
    struct scaled scaled = scaled_of(value);
    return scaled.sign > 0 && scaled.count <= DIVISOR_DIGITS_MAX;
}

bool json_number_is_multiple(const struct json *number, const struct json *divisor)
{
    struct scaled top = scaled_of(number);
    struct scaled bottom = scaled_of(divisor);
    unsigned __int128 modulus = 0;
    while (bottom.digits.size > 0)
        modulus = 10 * modulus + (unsigned)next_digit(&bottom.digits);
    if (top.sign == 0 || modulus == 0 || top.exponent < bottom.exponent)
        return top.sign == 0;

    /* Each power of ten that the number has to spare cancels a 2 and a 5 of the divisor. */
    for (int64_t spare = top.exponent - bottom.exponent; spare > 0 && modulus % 2 == 0; spare--)
        modulus /= 2;
    for (int64_t spare = top.exponent - bottom.exponent; spare > 0 && modulus % 5 == 0; spare--)
        modulus /= 5;
    unsigned __int128 remainder = 0;
    while (top.digits.size > 0)
        remainder = (10 * remainder + (unsigned)next_digit(&top.digits)) % modulus;
    return remainder == 0;
}

uint64_t json_number_hash(const struct json *number)
{
    const uint64_t prime = UINT64_C(0x100000001B3);
    struct scaled scaled = scaled_of(number);
    uint64_t hash = (uint64_t)(4 * scaled.exponent + scaled.sign) * prime;
    while (scaled.digits.size > 0)
        hash = (hash + (uint64_t)next_digit(&scaled.digits)) * prime;
    return hash;
}

double json_to_double(const struct json *value)
{
    AUTO_FREE char *text = json_is(value, JSON_NUMBER) ? span_copy(json_source(value)) : NULL;
    return text ? strtod(text, NULL) : 0;
}
