#include "common/json/number.h"

/* Far past any exponent that digits in memory could offset, and far from overflow. */
#define EXPONENT_MAX (INT64_C(1) << 60)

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

int json_number_compare(const struct json *a, const struct json *b)
{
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
