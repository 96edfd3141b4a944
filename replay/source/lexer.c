#include "replay/source/lexer.h"

#include "common/memory.h"
#include "common/utf8.h"

#include <ctype.h>

#define DEPTH_MAX 1024
#define MARGIN 2
#define MARKER_SIZE_MAX ((size_t)64)
#define REGEX_SIZE_MAX ((size_t)2048)

struct lexer {
    struct span rest;
    unsigned traits;
    struct token *items;
    size_t count;
    bool new_line;
    struct span here_marker; /* Ends the here-document that starts on the next line. */
    char open[DEPTH_MAX];    /* `$` stands for a template's `${`. */
    uint16_t depth;
};

struct cut {
    enum token_type type;
    size_t size;
};

bool token_ends_value(const struct token *token)
{
    if (token->type == TOKEN_SIGN)
        return token_is(token, ") ] ++ --");
    return token->type != TOKEN_NONE && !span_ends_with(token->text, "${")
        && !token_is(token, "return typeof case in of throw await yield else do void if while");
}

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static char byte_at(struct span text, size_t offset)
{
    if (offset < text.size)
        return text.data[offset];
    return '\n';
}

static bool is_word_byte(const struct lexer *lexer, char byte)
{
    if (lexer->traits & TRAIT_SHELL)
        return !span_has(span_of(" \t\r\n\"'`;&|<>()[]{}=!\\"), byte);
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

/* The size up to and with the first `closer` from an offset on, or of all that is left. */
static size_t size_through(struct span text, size_t from, struct span closer)
{
    struct span rest = span_skip(text, from);
    const char *found = memmem(rest.data, rest.size, closer.data, closer.size);
    return found ? (size_t)(found - text.data) + closer.size : text.size;
}

static size_t line_size(struct span text, bool continued)
{
    size_t size = 0;
    while (!is_line_end(byte_at(text, size))) {
        if (continued && text.data[size] == '\\')
            size += span_starts_with(span_skip(text, size), "\\\r\n") ? 2 : 1;
        size++;
    }
    return size_min(size, text.size);
}

static size_t block_comment_size(struct span text, bool nests)
{
    size_t size = 2;
    for (size_t depth = 1; depth > 0 && size < text.size;) {
        struct span rest = span_skip(text, size);
        bool opens = nests && span_starts_with(rest, "/*");
        bool closes = span_starts_with(rest, "*/");
        depth = depth + opens - closes;
        size += opens || closes ? 2 : 1;
    }
    return size;
}

static size_t comment_size(const struct lexer *lexer)
{
    struct span rest = lexer->rest;
    bool continued = (lexer->traits & TRAIT_COMPILED) && (lexer->traits & TRAIT_HASH_COMMENTS);
    if (rest.data[0] == '#'
        && ((lexer->traits & TRAIT_HASH_COMMENTS) || span_starts_with(rest, "#!"))) {
        /* A comment that opens in a directive may end on a later line. */
        size_t size = line_size(rest, continued);
        const char *block = continued ? memmem(rest.data, size, "/*", 2) : NULL;
        return block ? (size_t)(block - rest.data) : size;
    }
    if (!(lexer->traits & TRAIT_SLASH_COMMENTS))
        return 0;
    if (span_starts_with(rest, "/*"))
        return block_comment_size(rest, lexer->traits & TRAIT_NESTED_COMMENTS);
    return span_starts_with(rest, "//") ? line_size(rest, continued) : 0;
}

static size_t here_document_size(struct span text, struct span marker)
{
    for (struct span rest = text, line; span_split(&rest, '\n', &line);)
        if (span_equals(span_trim(line), marker))
            return (size_t)(line.data + line.size - text.data);
    return text.size;
}

static struct cut cut_string(const struct lexer *lexer)
{
    struct span rest = lexer->rest;
    char quote = rest.data[0];
    bool triple = (lexer->traits & TRAIT_TRIPLE_QUOTES) && byte_at(rest, 1) == quote
        && byte_at(rest, 2) == quote;
    bool escapes = !(lexer->traits & TRAIT_SHELL) || quote != '\'';
    struct span closer = span_head(rest, triple ? 3 : 1);
    size_t size = closer.size;
    for (; size < rest.size; size++) {
        if (span_equals(span_head(span_skip(rest, size), closer.size), closer))
            return (struct cut){ triple || quote == '`' ? TOKEN_OPAQUE : TOKEN_STRING,
                                 size + closer.size };
        if (is_line_end(rest.data[size]) && !triple && !(lexer->traits & TRAIT_LONG_STRINGS))
            break;
        if (escapes && rest.data[size] == '\\')
            size += span_starts_with(span_skip(rest, size), "\\\r\n") ? 2 : 1;
    }
    return (struct cut){ TOKEN_OPAQUE, size };
}

/* A quote that closes no character is a lifetime's, or stands between digits. */
static struct cut cut_character(struct span rest)
{
    uint32_t point;
    if (byte_at(rest, 1) == '\\')
        return (struct cut){ TOKEN_OPAQUE, size_through(span_head(rest, 16), 3, span_of("'")) };
    size_t size = utf8_decode(span_skip(rest, 1), &point);
    return (struct cut){ TOKEN_OPAQUE, byte_at(rest, 1 + size) == '\'' ? size + 2 : 1 };
}

/* From a backtick, or from the brace that ends a `${`, to the next backtick or `${`. */
static struct cut cut_template(struct span rest)
{
    size_t size = 1;
    while (size < rest.size && rest.data[size] != '`'
           && !span_starts_with(span_skip(rest, size), "${"))
        size += rest.data[size] == '\\' ? 2 : 1;
    bool opens = rest.data[0] == '`' && size < rest.size;
    return (struct cut){ opens ? TOKEN_STRING : TOKEN_OPAQUE,
                         size + (byte_at(rest, size) == '$' ? 2 : 1) };
}

static size_t regex_size(struct span rest)
{
    bool in_class = false;
    for (size_t size = 1; size < REGEX_SIZE_MAX && !is_line_end(byte_at(rest, size)); size++) {
        char byte = rest.data[size];
        if (byte == '/' && !in_class)
            return size + 1;
        in_class = byte == '[' || (in_class && byte != ']');
        size += byte == '\\';
    }
    return 0;
}

static size_t raw_string_size(struct span rest, struct span prefix)
{
    struct span after = span_head(span_skip(rest, prefix.size), MARKER_SIZE_MAX);
    AUTO(buffer_free) struct buffer closer = { 0 };
    if (words_have("R LR uR UR u8R", prefix) && byte_at(after, 0) == '"') {
        size_t opener = size_through(after, 0, span_of("("));
        buffer_format(&closer, ")%.*s\"", (int)(opener - size_min(opener, 2)), after.data + 1);
        return size_through(rest, prefix.size + opener, buffer_span(&closer));
    }
    size_t hashes = 0;
    while (byte_at(after, hashes) == '#')
        hashes++;
    if (!words_have("r br cr", prefix) || byte_at(after, hashes) != '"')
        return 0;
    buffer_format(&closer, "\"%.*s", (int)hashes, after.data);
    return size_through(rest, prefix.size + hashes + 1, buffer_span(&closer));
}

static struct cut cut_word(const struct lexer *lexer)
{
    struct span rest = lexer->rest;
    bool number = isdigit((unsigned char)rest.data[0]);
    size_t size = 1;
    while (is_word_byte(lexer, byte_at(rest, size))
           || (number && byte_at(rest, size) == '.' && byte_at(rest, size + 1) != '.'))
        size++;
    size_t raw =
        lexer->traits & TRAIT_RAW_STRINGS ? raw_string_size(rest, span_head(rest, size)) : 0;
    if (raw)
        return (struct cut){ TOKEN_OPAQUE, raw };
    return (struct cut){ number ? TOKEN_NUMBER : TOKEN_WORD, size };
}

static struct cut cut_sign(struct span rest)
{
    static const char signs[] = ">>>= === !== <<= >>= >>> <<< <=> &&= ||= ... == != <= >= && || << "
                                ">> => -> <- ++ -- := :: ;; .. ${";
    size_t size = size_min(4, rest.size);
    while (size > 1 && !words_have(signs, span_head(rest, size)))
        size--;
    return (struct cut){ TOKEN_SIGN, size };
}

static bool may_start_regex(const struct lexer *lexer)
{
    const struct token *last = &lexer->items[lexer->count - 1];
    return !token_ends_value(last) && !token_is(last, "<");
}

static struct cut cut_token(const struct lexer *lexer)
{
    struct span rest = lexer->rest;
    char byte = rest.data[0];
    bool script = lexer->traits & TRAIT_TEMPLATES;
    bool in_template = lexer->depth > 0 && lexer->open[lexer->depth - 1] == '$';
    if (script && (byte == '`' || (byte == '}' && in_template)))
        return cut_template(rest);
    size_t regex = script && byte == '/' && may_start_regex(lexer) ? regex_size(rest) : 0;
    if (regex)
        return (struct cut){ TOKEN_OPAQUE, regex };
    if (byte == '`' && (lexer->traits & TRAIT_RAW_STRINGS))
        return (struct cut){ TOKEN_OPAQUE, size_through(rest, 1, span_of("`")) };
    if (byte == '\'' && (lexer->traits & TRAIT_COMPILED))
        return cut_character(rest);
    if (byte == '"' || byte == '\'' || byte == '`')
        return cut_string(lexer);
    if (byte == '\\') /* With a line end after it, the statement goes on. */
        return (struct cut){ TOKEN_OPAQUE, span_starts_with(rest, "\\\r\n") ? 3 : 2 };
    if ((lexer->traits & TRAIT_SHELL) && span_starts_with(rest, "${"))
        return (struct cut){ TOKEN_OPAQUE, size_through(rest, 2, span_of("}")) };
    return is_word_byte(lexer, byte) ? cut_word(lexer) : cut_sign(rest);
}

static bool closes(const struct lexer *lexer, const struct token *token)
{
    static const char pairs[] = "()[]{}$}";
    if (lexer->depth == 0 || token->type == TOKEN_NONE)
        return false;
    return strchr(pairs, lexer->open[lexer->depth - 1])[1] == token->text.data[0];
}

static void note_here_marker(struct lexer *lexer)
{
    struct span rest = span_head(lexer->rest, MARKER_SIZE_MAX);
    while (rest.size > 0 && span_has(span_of("-\"'\\ "), rest.data[0]))
        rest = span_skip(rest, 1);
    size_t size = 0;
    while (is_word_byte(lexer, byte_at(rest, size)))
        size++;
    if (!isdigit((unsigned char)byte_at(rest, 0)))
        lexer->here_marker = span_head(rest, size);
}

static void add_token(struct lexer *lexer, struct cut cut)
{
    struct token token = { span_head(lexer->rest, cut.size), cut.type, 0, 0, lexer->new_line };
    lexer->rest = span_skip(lexer->rest, cut.size);
    lexer->new_line = false;
    if (closes(lexer, &token))
        lexer->depth--;
    token.depth = lexer->depth;
    if (lexer->depth > 0)
        token.within = lexer->open[lexer->depth - 1];
    bool interpolates = (lexer->traits & TRAIT_TEMPLATES) && span_ends_with(token.text, "${");
    if (lexer->depth < DEPTH_MAX && interpolates)
        lexer->open[lexer->depth++] = '$';
    else if (lexer->depth < DEPTH_MAX && token_is(&token, "( [ {"))
        lexer->open[lexer->depth++] = token.text.data[0];
    if ((lexer->traits & TRAIT_SHELL) && token_is(&token, "<<"))
        note_here_marker(lexer);
    *ARRAY_PUSH(lexer->items, lexer->count) = token;
}

static void add_margin(struct lexer *lexer)
{
    lexer->depth = 0;
    for (int i = 0; i < MARGIN; i++) {
        lexer->new_line = true;
        add_token(lexer, (struct cut){ TOKEN_NONE, 0 });
    }
    lexer->new_line = true;
}

struct tokens tokens_read(struct span text, const struct language *language)
{
    struct lexer lexer = { .rest = text, .traits = language->traits };
    add_margin(&lexer);
    while (lexer.rest.size > 0) {
        char byte = lexer.rest.data[0];
        size_t skipped = isspace((unsigned char)byte) ? 1 : comment_size(&lexer);
        if (is_line_end(byte) && lexer.here_marker.size > 0) {
            add_token(
                &lexer,
                (struct cut){ TOKEN_OPAQUE, here_document_size(lexer.rest, lexer.here_marker) });
            lexer.here_marker.size = 0;
        } else if (skipped > 0) {
            lexer.new_line |= is_line_end(byte);
            lexer.rest = span_skip(lexer.rest, skipped);
        } else {
            add_token(&lexer, cut_token(&lexer));
        }
    }
    add_margin(&lexer);
    return (struct tokens){ lexer.items + MARGIN, lexer.count - 2 * (size_t)MARGIN };
}

void tokens_free(struct tokens *tokens)
{
    free(tokens->items - MARGIN);
}
