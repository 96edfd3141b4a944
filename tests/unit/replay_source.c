/* Mutants of source and config files. */
#include "common/memory.h"
#include "replay/source/source.h"
#include "tests/unit/support/test.h"

#define AUTO_MUTANTS AUTO(source_mutants_free) struct source_mutants

/* Every edit as "old>new", with " | " between them; or why there is none. */
static const char *edits(const char *name, const char *text)
{
    static struct buffer out;
    out.size = 0;
    struct source_file file = { name, span_of(text) };
    AUTO_MUTANTS mutants = source_mutate(&file, 1, 0, SIZE_MAX);
    for (size_t i = 0; i < mutants.count; i++) {
        const struct source_mutant *mutant = &mutants.items[i];
        struct span old = span_trim((struct span){ text + mutant->offset, mutant->length });
        buffer_format(&out, "%s%.*s>%s", i ? " | " : "", (int)old.size, old.data,
                      mutant->replacement);
    }
    return mutants.skipped_count ? mutants.skipped[0].reason : buffer_string(&out);
}

TEST(comments_documentation_imports_and_logging_are_left_alone)
{
    static const char *const files[][2] = {
        { "a.js",
          "#!/usr/bin/env node --x=1\n'use strict';\n// a == 1\n/* true\n 2 */\n"
          "import {\n  a,\n  b\n} from 'c';\nconst d = require('e');\n"
          "const r = /[/'] == 1/, t = {\n  description: 'x' + 'y',\n};\n"
          "console.error('up', 1);\n" },
        { "a.ts", "export type A = 'a' | 1;\nconst m: Map<A, B> = n!;\n" },
        { "a.py", "\"\"\"1 == 2\n\"\"\"\nfrom a import (\n  b,\n)\ndef f():\n    'doc'  # 1\n" },
        { "tool", "\xEF\xBB\xBF#!/usr/bin/python3.11\r# True\r" },
        { "a.c", "#include <a.h> /* 1\n 2 */\n// 1 \\\n 2\nchar c = '\"', *d = R\"x(\" 1)x\";\n" },
        { "a.rs", "/* /* 1 */ 2 */\nuse a::b;\nfn f<'a>(x: &'a T) -> R { g(|| r#\"\" 1\"#) }\n" },
        { "a.go", "import (\n\t\"fmt\"\n)\nvar s = `\n1 \\`\n" },
        { "a.sh", "# 1\ncat <<'END' >&2\ntrue 1\nEND\n" },
        { "a.json", "{ // 1\n\"$schema\": \"x\" }" },
        { "a.toml", "# a = 1\n; b = 2\n[part]\nc = \"\"\"\nd = 3\n\"\"\"\n/* e: 4\nf: 5 */\n" },
    };
    for (size_t i = 0; i < COUNT(files); i++)
        ck_assert_str_eq(edits(files[i][0], files[i][1]), "has nothing to mutate");
}

TEST(each_language_gets_its_own_edits)
{
    static const char *const cases[][3] = {
        { "a.js", "if (!a === 9 || b) {}", "!> | ===>!== | 9>10 | ||>&&" },
        { "a.js", "let s = `// ${a / 2} /* ${'x'}`, t = 1.5 // 3",
          ">mutated | 2>3 | x>mutated | 1>2" },
        { "a.js", "{\n  save(a);\n  let b = {\n    c: d,\n  };\n}", "save(a);> | c: d,>" },
        { "a.js", "let a = [\n  {\n  },\n];\n", "has nothing to mutate" },
        { "a.js", "if (a)\n  b();\nelse\n  c(true);\n", "true>false" },
        { "a.py", "if a is None or not b:\n    c('#')\n",
          "is>is not | or>and | not> | c('#')>pass | #>mutated" },
        { "a.c", "void f(void)\n{\n    int a = 0x1;\n    g(\"%d\", a);\n}\n",
          "g(\"%d\", a);> | >mutated" },
        { "a.sh", "if [ $# -eq 1 ]; then\n  run a#b # 2\nfi\n", "-eq>-ne | 1>2 | run a#b>:" },
        { "a.json", "{\n\"a\": true,\n\"b\": [\"c\", 7]\n}",
          "\"a\": true,> | true>false | c>mutated | 7>8" },
        { "a.yaml", "a:\n  b: on # 1\n  c: '#x'\n", "b: on> | on>off | c: '#x'> | #x>mutated" },
        { "policy.txt", "\xEF\xBB\xBFmode: strict\r\nword\r\n",
          "mode: strict> | strict>mutated | word>" },
        { "words", "same\nsame\n", "same>" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        ck_assert_str_eq(edits(cases[i][0], cases[i][1]), cases[i][2]);
    assert_contains(edits("a.ts", "let c = a < b"), "<><=");
    assert_contains(edits("a.ts", "let c = a < b"), "<>>=");
}

TEST(a_file_without_mutants_says_why)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    while (text.size < 2000)
        buffer_append_string(&text, "a=1;");
    ck_assert_str_eq(edits("a.js", buffer_string(&text)), "is minified");
    while (text.size <= SOURCE_SIZE_MAX)
        buffer_append_string(&text, "a = 1;\n");
    assert_contains(edits("a.js", buffer_string(&text)), "larger");
    assert_contains(edits("a.rb", "a = 1\n"), "not of a kind");
    struct source_file wide = { "a.txt", { "a\0:\0 \0001\0", 8 } };
    AUTO_MUTANTS mutants = source_mutate(&wide, 1, 0, 9);
    assert_contains(mutants.skipped[0].reason, "UTF-16");
}

static const struct source_mutant *find(const struct source_mutants *mutants, const char *id)
{
    for (size_t i = 0; i < mutants->count; i++)
        if (strcmp(mutants->items[i].id, id) == 0)
            return &mutants->items[i];
    return NULL;
}

TEST(a_draw_is_fair_seeded_and_keeps_its_ids)
{
    AUTO(buffer_free) struct buffer large = { 0 };
    buffer_append_string(&large, "// A new first line\n");
    for (int i = 0; i < 100; i++)
        buffer_append_string(&large, "let a = [1, 1, 1, 1, 1, 1, 1, 1, b == c];\n");
    struct source_file files[] = { { "large.js", span_skip(buffer_span(&large), 20) },
                                   { "small.txt", span_of("a: 1\nb: 2\nc: 3\n") } };
    AUTO_MUTANTS few = source_mutate(files, 2, 1, 8);
    AUTO_MUTANTS other = source_mutate(files, 2, 2, 8);
    struct source_file later[] = { files[1], { "large.js", buffer_span(&large) } };
    AUTO_MUTANTS more = source_mutate(later, 2, 1, 20);
    ck_assert_uint_eq(few.possible, 906);

    size_t small = 0, comparisons = 0, shared = 0;
    for (size_t i = 0; i < few.count; i++) {
        const struct source_mutant *mutant = &few.items[i];
        small += mutant->file;
        comparisons += mutant->kind == SOURCE_COMPARISON;
        shared += find(&other, mutant->id) != NULL;
        ck_assert_ptr_eq(find(&few, mutant->id), mutant);
        ck_assert_uint_eq(find(&more, mutant->id)->line, mutant->line + (mutant->file == 0));
    }
    ck_assert(few.count == 8 && small == 4 && comparisons == 2 && shared < 8);
}

static const char *diff(const char *text, struct source_edit edit)
{
    static struct buffer out;
    out.size = 0;
    source_diff(&(struct source_file){ "f", span_of(text) }, edit, &out);
    return buffer_string(&out) + strlen("--- a/f\n+++ b/f\n");
}

TEST(a_diff_has_whole_lines_and_their_numbers)
{
    const char *text = "a\nb\nc\nd = 1\ne\nf\ng";
    ck_assert_str_eq(diff(text, (struct source_edit){ 10, 1, span_of("2") }),
                     "@@ -2,5 +2,5 @@\n b\n c\n-d = 1\n+d = 2\n e\n f\n");
    ck_assert_str_eq(diff(text, (struct source_edit){ 14, 2, span_of("") }),
                     "@@ -4,4 +4,3 @@\n d = 1\n e\n-f\n g\n\\ No newline at end of file\n");
    ck_assert_str_eq(diff("a\n", (struct source_edit){ 0, 2, span_of("") }),
                     "@@ -1,1 +0,0 @@\n-a\n");
    AUTO_FREE char *line = string_format("%5000s%5000s\n", "old", "");
    const char *cut = diff(line, (struct source_edit){ 4997, 3, span_of("new") });
    assert_contains(cut, " new ");
    ck_assert_uint_lt(strlen(cut), 700);
}

TEST(any_text_gives_edits_that_lie_within_it_and_change_it)
{
    static const char *const names[] = { "a.js", "a.py", "a.c", "a.rs", "a.sh", "a.json", "a.ini" };
    static const char *const pieces[] = {
        "\"", "'", "`",  "${", "}", "{", "(",  ")",    "[",    "]",      "\\",          "/",
        "*",  "#", "\n", "\r", " ", "1", "==", "<<",   "R",    "r",      ":",           ",",
        ";",  "!", "a",  "=",  ".", "-", "%",  "\xC3", "true", "import", "description", "require",
    };
    for (size_t round = 0; round < 3000; round++) {
        AUTO(buffer_free) struct buffer text = { 0 };
        for (size_t i = test_random(30) + 1; i > 0; i--)
            buffer_append_string(&text, pieces[test_random(COUNT(pieces))]);
        AUTO_FREE char *exact =
            memcpy(memory_new(text.size, 1), buffer_span(&text).data, text.size);
        struct source_file file = { names[round % COUNT(names)], { exact, text.size } };
        AUTO_MUTANTS mutants = source_mutate(&file, 1, round, 5);
        for (size_t i = 0; i < mutants.count; i++) {
            AUTO(buffer_free) struct buffer out = { 0 };
            ck_assert_uint_le(mutants.items[i].offset + mutants.items[i].length, text.size);
            source_apply(file.bytes, source_edit_of(&mutants.items[i]), &out);
            ck_assert(!span_equals(buffer_span(&out), file.bytes));
            source_diff(&file, source_edit_of(&mutants.items[i]), &out);
        }
    }
}
