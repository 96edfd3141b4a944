#include "replay/source/language.h"

#include "replay/spans.h"

#include <ctype.h>

#define SCRIPT (TRAIT_SLASH_COMMENTS | TRAIT_TEMPLATES)
#define SCRIPT_IMPORTS "import interface type declare"
#define SCRIPT_STRUCTURE                                                                           \
    "const let var function async class export else case default do while catch finally"
#define BRACES (TRAIT_SLASH_COMMENTS | TRAIT_COMPILED | TRAIT_ANGLES)

#define UNREAD_ENDINGS                                                                             \
    "rb php pl pm lua r sql hs ml ex exs erl clj lisp el ps1 bat vue svelte html htm xml svg css " \
    "scss md rst map lock"

static const struct language languages[] = {
    { "js mjs cjs", "node nodejs bun deno", SCRIPT, "import", SCRIPT_STRUCTURE, NULL },
    { "ts mts cts jsx tsx", "tsx ts-node", SCRIPT | TRAIT_ANGLES, SCRIPT_IMPORTS,
      SCRIPT_STRUCTURE " private public protected readonly static abstract", NULL },
    { "py", "python pypy uv", TRAIT_HASH_COMMENTS | TRAIT_TRIPLE_QUOTES | TRAIT_LINE_STATEMENTS,
      "import from __all__",
      "def class async if elif else for while try except finally with case pass global nonlocal",
      "pass" },
    { "c h cc cpp cxx hh hpp", "", BRACES | TRAIT_HASH_COMMENTS | TRAIT_RAW_STRINGS,
      "using typedef static_assert _Static_assert", "else case default do while", NULL },
    { "go", "", BRACES | TRAIT_RAW_STRINGS, "import package type", "return case default", NULL },
    { "rs", "",
      BRACES | TRAIT_HASH_COMMENTS | TRAIT_NESTED_COMMENTS | TRAIT_RAW_STRINGS | TRAIT_LONG_STRINGS,
      "use mod extern", "let else", NULL },
    { "java kt cs swift", "", BRACES | TRAIT_TRIPLE_QUOTES, "import package using",
      "return throw else case default do while", NULL },
    { "sh bash zsh", "sh bash dash zsh ksh",
      TRAIT_SHELL | TRAIT_HASH_COMMENTS | TRAIT_LONG_STRINGS | TRAIT_LINE_STATEMENTS, "source .",
      "if then elif else fi for select while until do done case esac function :", ":" },
    { "json jsonc json5 jsonl", "", TRAIT_DATA | TRAIT_SLASH_COMMENTS, "", "", NULL },
};

static const struct language settings = { "", "", TRAIT_SETTINGS, "", "", NULL };

bool words_have(const char *words, struct span word)
{
    for (struct span rest = span_of(words), known; span_split(&rest, ' ', &known);)
        if (word.size > 0 && span_equals(known, word))
            return true;
    return false;
}

struct span source_text(struct span bytes)
{
    return span_skip(bytes, span_starts_with(bytes, "\xEF\xBB\xBF") ? 3 : 0);
}

struct span source_line_around(struct span text, const char *at, size_t reach)
{
    const char *first = at - size_min(reach, (size_t)(at - text.data));
    const char *last = at + size_min(reach, (size_t)(text.data + text.size - at));
    const char *start = at;
    while (start > first && start[-1] != '\n' && start[-1] != '\r')
        start--;
    while (at < last && *at != '\n' && *at != '\r')
        at++;
    return (struct span){ start, (size_t)(at - start) };
}

/* Finds a known program among the words of a #! line, without its folder and version. */
static const struct language *language_of_script(struct span line)
{
    for (struct span word; span_split(&line, ' ', &word);) {
        word = span_base_name(word);
        while (word.size > 0 && span_has(span_of("0123456789."), word.data[word.size - 1]))
            word.size--;
        for (size_t i = 0; i < COUNT(languages); i++)
            if (words_have(languages[i].interpreters, word))
                return &languages[i];
    }
    return NULL;
}

const struct language *language_of(const struct source_file *file)
{
    char lowered[8] = "";
    const char *dot = strrchr(file->name, '.');
    for (size_t i = 0; dot && dot[i + 1] && i + 1 < sizeof(lowered); i++)
        lowered[i] = (char)tolower((unsigned char)dot[i + 1]);
    struct span ending = span_of(lowered);
    if (words_have(UNREAD_ENDINGS, ending) || span_ends_with(span_of(file->name), ".d.ts"))
        return NULL;
    for (size_t i = 0; i < COUNT(languages); i++)
        if (words_have(languages[i].endings, ending))
            return &languages[i];
    struct span text = source_text(file->bytes);
    if (span_starts_with(text, "#!"))
        return language_of_script(source_line_around(text, text.data, 256));
    return &settings;
}
