/* The sites of code and JSON. An edit that would probably not parse or build is not offered. */
#include "replay/source/lexer.h"
#include "replay/source/sites.h"

#define NEGATIONS "== != === !== < >= > <="
#define BOUNDARIES "< <= > >="
#define SHELL_NEGATIONS "-eq -ne -lt -ge -gt -le -z -n = != == !="
#define BOOLEANS "true false True False && ||"

/* What these say is for people and models. No answer depends on it. */
#define PROSE_KEYS "description title describe instructions help $schema $comment"
#define LOGGERS "console logger logging log"

struct scan {
    struct sites *sites;
    const struct language *language;
};

static bool has(const struct scan *scan, enum trait trait)
{
    return scan->language->traits & trait;
}

static const char *end_of(const struct token *token)
{
    return token->text.data + token->text.size;
}

static struct span stretch(const struct token *first, const struct token *last)
{
    return (struct span){ first->text.data, (size_t)(end_of(last) - first->text.data) };
}

static bool is_spaced(const struct token *token)
{
    return end_of(token - 1) < token->text.data && end_of(token) < token[1].text.data;
}

static struct span unquoted(const struct token *token)
{
    if (token->type != TOKEN_STRING)
        return token->text;
    return span_head(span_skip(token->text, 1), token->text.size - 2);
}

static void add_comparison(const struct scan *scan, const struct token *token)
{
    if (has(scan, TRAIT_SHELL)) {
        if (token->within == '[' && is_spaced(token))
            sites_add_opposite(scan->sites, SOURCE_COMPARISON, token->text, SHELL_NEGATIONS);
        return;
    }
    if (has(scan, TRAIT_ANGLES) && token_is(token, "< >")
        && (token->opens_line || !is_spaced(token)))
        return;
    if (sites_add_opposite(scan->sites, SOURCE_COMPARISON, token->text, NEGATIONS))
        sites_add_opposite(scan->sites, SOURCE_COMPARISON, token->text, BOUNDARIES);
    else if (has(scan, TRAIT_LINE_STATEMENTS) && token_is(token, "is")
             && !token_is(token + 1, "not"))
        sites_add(scan->sites, SOURCE_COMPARISON, token->text, "is not");
}

static void add_boolean(const struct scan *scan, const struct token *token)
{
    /* In Rust and C++ these also mark closures and references. */
    if (has(scan, TRAIT_COMPILED) && token_is(token, "&& ||")
        && (!token_ends_value(token - 1) || token_is(token - 1, "move") || !is_spaced(token)))
        return;
    if (sites_add_opposite(scan->sites, SOURCE_BOOLEAN, token->text, BOOLEANS))
        return;
    bool wordy = has(scan, TRAIT_LINE_STATEMENTS) && !has(scan, TRAIT_SHELL);
    if (wordy && sites_add_opposite(scan->sites, SOURCE_BOOLEAN, token->text, "and or"))
        return;
    bool negates = wordy ? token_is(token, "not")
                         : token_is(token, "!") && !token_is(token - 1, "!")
            && (has(scan, TRAIT_SHELL) ? is_spaced(token) : !token_ends_value(token - 1));
    bool touches_word = token[-1].type == TOKEN_WORD && end_of(token - 1) == token->text.data;
    if (negates)
        sites_add(scan->sites, SOURCE_BOOLEAN, token->text, touches_word ? " " : "");
}

static bool is_key(const struct token *token)
{
    return token_is(token + 1, ":") && token_is(token - 1, "{ ,");
}

static void add_string(const struct scan *scan, const struct token *token)
{
    struct span inside = unquoted(token);
    bool joined = end_of(token - 1) == token->text.data && token[-1].type != TOKEN_SIGN;
    const struct token *first = joined && token[-1].type == TOKEN_WORD ? token - 1 : token;
    bool stands_alone = (first->opens_line || token_is(first - 1, ":")) && token->depth == 0
        && token[1].opens_line && !has(scan, TRAIT_DATA);
    if (is_key(token) || stands_alone || span_starts_with(inside, "use ")
        || token_is(token - 1, has(scan, TRAIT_SHELL) ? "<<" : "from extern")
        || (joined && has(scan, TRAIT_SHELL)))
        return;

    /* What fills a template or a format stays, or its arguments would be left over. */
    bool filled = span_has(inside, '{') || span_has(inside, '%') || span_has(inside, '$');
    sites_add(scan->sites, SOURCE_STRING, filled ? span_head(inside, 0) : inside, SITE_TEXT);
}

static void add_token(const struct scan *scan, const struct token *token)
{
    if (token->type == TOKEN_STRING) {
        add_string(scan, token);
    } else if (token->type == TOKEN_NUMBER) {
        bool descriptor =
            has(scan, TRAIT_SHELL) && (token_is(token - 1, "&") || token_is(token + 1, "< > >>"));
        if (!descriptor && !token_is(token - 1, "."))
            sites_add_number(scan->sites, token->text);
    } else if (token->type != TOKEN_OPAQUE && !token_is(token - 1, ".")) {
        add_comparison(scan, token);
        add_boolean(scan, token);
    }
}

/* The last token of the line, and of whatever brackets the line opens. */
static const struct token *last_of_statement(const struct token *first)
{
    const struct token *last = first;
    while (
        last[1].type != TOKEN_NONE && last[1].depth >= first->depth
        && !(last->depth == first->depth && token_is(last, ";"))
        && !(last[1].opens_line && last[1].depth == first->depth && !token_is(last + 1, ") ] }")))
        last++;
    return last;
}

/* The last token of a bracket's contents, or of a value that ends at a comma. */
static const struct token *last_of_value(const struct token *first)
{
    const struct token *last = first;
    while (last[1].type != TOKEN_NONE && last[1].depth >= first->depth
           && !(last[1].depth == first->depth && token_is(last + 1, ", ;"))
           && !(last[1].opens_line && last[1].depth == 0))
        last++;
    return last;
}

/* The last token of an import, of prose or of logging that starts here. Otherwise NULL. */
static const struct token *last_left_alone(const struct scan *scan, const struct token *token)
{
    bool opens = token->opens_line || token_is(token - 1, "; export pub");
    if (opens && token_is(token, scan->language->imports) && !token_is(token + 1, ": ,")
        && (!token_is(token + 1, "=") || token_is(token, "__all__")))
        return last_of_statement(token);
    if (opens && token_is(token, LOGGERS) && token_is(token + 1, "."))
        return last_of_statement(token);
    if (opens && token_is(token + 1, "(") && token_is(token + 2, "stderr"))
        return last_of_statement(token);
    if (has(scan, TRAIT_TEMPLATES) && token_is(token, "require import") && token_is(token + 1, "(")
        && token[2].type == TOKEN_STRING)
        return last_of_value(token + 2);
    if (words_have(PROSE_KEYS, unquoted(token)) && token_is(token + 1, ": = (")
        && token[2].type == TOKEN_STRING)
        return last_of_value(token + 2);
    return NULL;
}

/* Such as `int count` or `struct node *next`, without which the rest would not build. */
static bool declares(const struct token *first, const struct token *last)
{
    if (token_is(first, "return goto delete defer go"))
        return false;
    for (const struct token *token = first; token < last; token++)
        if (token_is(token, ":=")
            || (token_is(token, ")") && token[1].type == TOKEN_WORD && !token_is(first, "if")))
            return true;
    return first[1].type == TOKEN_WORD
        || (token_is(first + 1, "* & < ::") && !token_is(first + 2, "="));
}

static bool is_whole_statement(const struct scan *scan, const struct token *first,
                               const struct token *last)
{
    if (first->type != TOKEN_WORD || token_is(first, scan->language->structure))
        return false;
    if (has(scan, TRAIT_LINE_STATEMENTS)) {
        for (const struct token *token = first; has(scan, TRAIT_SHELL) && token <= last; token++)
            if (token_is(token, ";; then do done fi esac ) <<") && token->depth == first->depth)
                return false;
        return (first->depth == 0 || (has(scan, TRAIT_SHELL) && first->within == '{'))
            && !token_is(last, ": | || &&") && !token_is(first - 1, "| || &&");
    }
    if (first->within == '(' || first->within == '[' || token_is(last + 1, "else")
        || (has(scan, TRAIT_COMPILED) && (first->depth == 0 || declares(first, last))))
        return false;
    bool after_statement = first[-1].type == TOKEN_NONE || token_is(first - 1, "; { }");
    if (token_is(last, ";"))
        return after_statement;

    /* Without semicolons, only a plain call is surely a statement. */
    return token_is(last, ")") && !token_is(first, "if for switch") && !token_is(first + 1, ":")
        && (after_statement || token_is(first - 1, ")")) && first[-1].depth <= first->depth
        && (last[1].type != TOKEN_SIGN || token_is(last + 1, "}"))
        && !(has(scan, TRAIT_COMPILED) && token_is(last + 1, "}"));
}

static bool is_whole_member(const struct scan *scan, const struct token *first,
                            const struct token *last)
{
    return !has(scan, TRAIT_COMPILED) && !has(scan, TRAIT_SHELL) && token_is(last, ",")
        && token_is(first - 1, "{ [ ,")
        && (first->within == '[' || (first->within == '{' && is_key(first)));
}

static void add_removal(const struct scan *scan, const struct token *first)
{
    const struct token *last = first;
    for (; !last[1].opens_line; last++)
        if (last[1].depth < first->depth || token_is(last, "require"))
            return;
    struct span code = stretch(first, last);
    if (last->depth != first->depth || token_is(first, ") ] }") || token_is(last, "( [ {")
        || span_has(code, '\n') || span_has(code, '\r'))
        return;
    bool member = is_whole_member(scan, first, last);
    if (!member && !is_whole_statement(scan, first, last))
        return;
    if (!member && scan->language->no_operation)
        sites_add(scan->sites, SOURCE_REMOVED_LINE, code, scan->language->no_operation);
    else
        sites_add_removal(scan->sites, code);
}

void sites_find_in_code(struct sites *sites, const struct language *language)
{
    const struct scan scan = { sites, language };
    AUTO(tokens_free) struct tokens tokens = tokens_read(sites->text, language);
    struct span line = span_head(sites->text, 0);
    for (const struct token *token = tokens.items; token < tokens.items + tokens.count; token++) {
        if (token->text.data >= line.data + line.size)
            line = source_line_around(sites->text, token->text.data, sites->text.size);
        const struct token *last = last_left_alone(&scan, token);
        if (last) {
            token = last;
        } else if (line.size <= SITE_LINE_SIZE_MAX || has(&scan, TRAIT_DATA)) {
            if (token->opens_line && line.size <= SITE_LINE_SIZE_MAX)
                add_removal(&scan, token);
            add_token(&scan, token);
        }
    }
}
