#include "common/sweep/strainer.h"

/* What a match may have where its form has this byte, letter case aside. */
static struct span spellings(const char *byte)
{
    switch (*byte) {
    case ' ':
        return span_of(" +");
    case '+':
        return span_of("+-");
    case '/':
        return span_of("/_");
    default:
        return (struct span){ byte, 1 };
    }
}

static void add_bytes(struct strainer *strainer, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
        strainer->columns[byte & 15] |= strainer_rows[byte >> 4];
        strainer->columns[byte & 15] |= is_letter ? strainer_rows[(byte ^ 0x20) >> 4] : 0;
    }
}

/* Adds every spelling of the gram at `form` whose first `done` bytes are those in `gram`. */
static void add_grams(struct strainer *strainer, const char *form, char gram[STRAINER_GRAM],
                      size_t done)
{
    if (done == STRAINER_GRAM) {
        uint32_t hash = strainer_hash(gram);
        strainer->grams[hash / 64] |= UINT64_C(1) << hash % 64;
        return;
    }
    struct span choices = spellings(form + done);
    for (size_t i = 0; i < choices.size; i++) {
        gram[done] = choices.data[i];
        add_grams(strainer, form, gram, done + 1);
    }
}

void strainer_add(struct strainer *strainer, struct span form)
{
    struct span head = span_head(form, STRAINER_HEAD);
    strainer->reach = strainer->reach ? size_min(strainer->reach, head.size) : head.size;
    add_bytes(strainer, span_of("\\%.\r\n"));
    for (size_t i = 0; i < head.size; i++) {
        add_bytes(strainer, spellings(head.data + i));
        strainer->takes_foreign |= head.data[i] == '\\' || (unsigned char)head.data[i] >= 0x80;
    }
    char gram[STRAINER_GRAM];
    for (size_t i = 0; i + STRAINER_GRAM <= head.size; i++)
        add_grams(strainer, head.data + i, gram, 0);
}
