#include "replay/rules/wordset.h"

#include "replay/rules/plain.h"

#include <assert.h>
#include <endian.h>

#define WORD_MAX sizeof(uint64_t)
#define GROUP 8
#define STRETCH (16 * VECTOR_BLOCK) /* So much is folded at a time. */
#define FILLER '~'                  /* It is plain, and in no word. */

static inline vector_bytes fold(vector_bytes bytes)
{
    vector_bytes capitals = (vector_bytes)((vector_bytes)(bytes - 'A') <= 'Z' - 'A');
    vector_bytes digits = (vector_bytes)((vector_bytes)(bytes - '0') <= 9);
    vector_bytes spaces = (vector_bytes)plain_spaces(bytes);
    bytes = (bytes | (capitals & 0x20)) & ~(digits & 0x0F);
    return (bytes & ~spaces) | (spaces & '_');
}

/* Returns whether the text is plain. Writes up to two vectors of filler after it. */
static inline bool fold_into(char *folded, struct span text)
{
    if (text.size < VECTOR_SIZE) {
        memset(folded, FILLER, VECTOR_SIZE);
        text.data = memcpy(folded, text.data, text.size);
    }
    /* The last vector overlaps the one before it. */
    size_t last = text.size - size_min(text.size, VECTOR_SIZE);
    vector_flags exceptions = { 0 };
    for (size_t next = 0; next < text.size; next += VECTOR_SIZE) {
        size_t at = size_min(next, last);
        vector_bytes bytes = vector_load(text.data + at);
        exceptions |= plain_exceptions(bytes);
        vector_store(folded + at, fold(bytes));
    }
    memset(folded + text.size, FILLER, 2 * VECTOR_SIZE);
    return !vector_any(exceptions);
}

static inline uint64_t load_word(const char *folded)
{
    uint64_t bytes;
    memcpy(&bytes, folded, sizeof(bytes));
    return le64toh(bytes);
}

static inline size_t hash_head(uint64_t bytes)
{
    return (uint32_t)bytes * UINT32_C(0x9E3779B1) >> (32 - WORDSET_HASH_BITS);
}

static void add_word(struct wordset *set, const char *folded, size_t size, uint32_t tags)
{
    assert(size >= 4 && size <= WORD_MAX && set->count < WORDSET_WORDS_MAX);
    uint64_t mask = UINT64_MAX >> 8 * (WORD_MAX - size);
    uint64_t bytes = load_word(folded) & mask;
    size_t hash = hash_head(bytes);
    set->words[++set->count] = (struct wordset_word){ bytes, mask, tags, set->first[hash] };
    set->first[hash] = (uint8_t)set->count;
    set->is_taken[hash] = true;
}

void wordset_add(struct wordset *set, struct span word, uint32_t tags)
{
    char folded[WORD_MAX + 2 * VECTOR_SIZE];
    assert(word.size <= WORD_MAX && !span_has(word, FILLER));
    fold_into(folded, word);
    if (word.size == 1) {
        assert(!set->sign || set->sign == (unsigned char)folded[0]);
        set->sign = (unsigned char)folded[0];
        set->sign_tags |= tags;
    } else if (span_ends_with(word, "?")) {
        for (const char *last = "abcdefghijklmnopqrstuvwxyz0_-"; *last; last++) {
            folded[word.size - 1] = *last;
            add_word(set, folded, word.size, tags);
        }
    } else {
        add_word(set, folded, word.size, tags);
    }
}

static inline uint32_t tags_of(const struct wordset *set, uint64_t bytes)
{
    uint32_t tags = (unsigned char)bytes == set->sign ? set->sign_tags : 0;
    for (size_t i = set->first[hash_head(bytes)]; i; i = set->words[i].next)
        tags |= (bytes & set->words[i].mask) == set->words[i].bytes ? set->words[i].tags : 0;
    return tags;
}

/* A bit for each place of a group at which a longer word may start. No look-up branches. */
static inline uint64_t likely_heads(const struct wordset *set, const char *group)
{
    uint64_t heads = 0;
#pragma GCC unroll 8
    for (int i = GROUP - 1; i >= 0; i--)
        heads = 2 * heads + set->is_taken[hash_head(load_word(group + i))];
    return heads;
}

/* The same for any word, in the first `size` places of a block. */
static inline uint64_t likely_starts(const struct wordset *set, const char *block, size_t size)
{
    uint64_t starts = 0;
    for (size_t at = 0; at < size; at += GROUP)
        starts |= likely_heads(set, block + at) << at;
    vector_flags signs[VECTOR_BLOCK / VECTOR_SIZE] = { 0 };
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT(signs); i++)
        if (i * VECTOR_SIZE < size)
            signs[i] = (vector_flags)(vector_load(block + i * VECTOR_SIZE) == set->sign);
    return starts | vector_block_bits(signs);
}

bool wordset_scan(const struct wordset *set, struct span text, wordset_visitor *visit,
                  void *context)
{
    char folded[STRETCH + WORD_MAX + 2 * VECTOR_SIZE];
    bool is_plain = true;
    for (size_t base = 0; base < text.size; base += STRETCH) {
        size_t size = size_min(text.size - base, STRETCH);
        is_plain &= fold_into(folded, span_head(span_skip(text, base), STRETCH + WORD_MAX));
        uint32_t tags = base == 0 ? tags_of(set, load_word(folded) << 8 | '_') : 0;
        if (tags)
            visit(context, 0, tags);
        for (size_t block = 0; block < size; block += VECTOR_BLOCK) {
            uint64_t starts =
                likely_starts(set, folded + block, size_min(size - block, VECTOR_BLOCK));
            for (; starts; starts &= starts - 1) {
                size_t at = block + (size_t)__builtin_ctzll(starts);
                tags = tags_of(set, load_word(folded + at));
                if (tags)
                    visit(context, base + at, tags);
            }
        }
    }
    return is_plain;
}
