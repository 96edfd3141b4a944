/* Cuts code into tokens, just finely enough to tell it from comments and strings. */
#pragma once

#include "replay/source/language.h"

enum token_type {
    TOKEN_NONE, /* Before the first and after the last. */
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SIGN,
    TOKEN_OPAQUE, /* A regular expression, a character, a raw string or a here-document. */
};

struct token {
    struct span text;
    enum token_type type;
    uint16_t depth; /* Open brackets around it. A bracket lies outside its own pair. */
    char within;    /* The innermost of them, or 0. */
    bool opens_line;
};

/* items[-2] to items[count + 1] can be read. */
struct tokens {
    struct token *items;
    size_t count;
};

struct tokens tokens_read(struct span text, const struct language *language);
void tokens_free(struct tokens *tokens);

/* Whether a value ends with it, so that an operator after it has two operands. */
bool token_ends_value(const struct token *token);

static inline bool token_is(const struct token *token, const char *words)
{
    return (token->type == TOKEN_WORD || token->type == TOKEN_SIGN)
        && words_have(words, token->text);
}
