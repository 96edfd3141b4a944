/* Reading an evaluation whole, and holding it against its project. */
#include "common/io.h"
#include "common/memory.h"
#include "replay/setup/mutants.h"
#include "tests/unit/support/test.h"

#include <sys/stat.h>

#define SERVER(id, tools) "{'interfaceId':'" id "','target':'server.js','tools':[" tools "]}"
#define REGISTRY "'registry':[" SERVER("a", "'greet'") "]"
#define MUTANT(file, find) "{'id':'m','file':'" file "','find':'" find "','replace':'x'}"

/* The members are written with ' for ". Gives each defect as a line, "LINE:COLUMN MESSAGE". */
static char *load(struct setup *setup, const char *members)
{
    setenv("HOME", test_path("home"), 1);
    test_file("home/p/server.js", span_of("const a = 1;\nconst b = 2; // aaa\n"));
    AUTO_FREE char *text = string_format("{%s}", members);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    test_file("home/p/evaluation.json", span_of(text));

    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(buffer_free) struct buffer lines = { 0 };
    struct error err;
    bool sound = setup_load(setup, test_path("home/p"), &defects, &err);
    ck_assert(sound == (defects.count == 0));
    for (const struct defect *each = defects.items; each < defects.items + defects.count; each++)
        buffer_format(&lines, "%zu:%zu %s\n", each->line, each->column, each->message);
    return string_copy(buffer_string(&lines));
}

static void load_sound(struct setup *setup, const char *members)
{
    AUTO_FREE char *defects = load(setup, members);
    ck_assert_str_eq(defects, "");
}

TEST(each_defect_is_named)
{
    static const char *const cases[][2] = {
        { REGISTRY ",'plan':[{'stepId':'s','tool':'wipe'}]", "tool-not-authorized" },
        { REGISTRY ",'plan':[{'stepId':'s','operationId':'wipe-all'}]", "calls wipe_all" },
        { REGISTRY ",'plan':[{'stepId':'s','tool':'greet','interfaceId':'b'}]",
          "no registry entry" },
        { "'registry':[" SERVER("a", "'*'") "," SERVER(
              "b", "") "],"
                       "'plan':[{'stepId':'s','tool':'greet','interfaceId':'b'}]",
          "tool-not-authorized" },
        { "'registry':[" SERVER("a", "'*'") "," SERVER(
              "b", "'g*'") "],"
                           "'plan':[{'stepId':'s','tool':'greet'}]",
          "could mean any of them" },
        { "'registry':[" SERVER("a", "") "," SERVER("a", "") "]", "two registry entries" },
        { "'registry':[" SERVER("a", "") ",{'target':'sh'}]", "has no \"interfaceId\"" },
        { "'registry':[{'tools':[]}]", "has no \"target\"" },
        { "'registry':[{'target':'out/server'}]", "does not exist" },
        { "'registry':[{'target':'sh','tool':[]}]", "unknown key" },
        { "'registry':[{'target':'sh','extends':'./pipe'}]", "not a plain file" },
        { "'registry':[7]", "must be an object" },
        { "'mutants':[" MUTANT("server.js", "let") "]", "matches nothing" },
        { "'mutants':[" MUTANT("server.js", "const") "]", "matches 2 times" },
        { "'mutants':[" MUTANT("server.js", "aa") "]", "matches 2 times" },
        { "'mutants':[" MUTANT("server.js", "") "]", "is empty" },
        { "'mutants':[" MUTANT("wide", "ab") "]", "is UTF-16" },
        { "'mutants':[" MUTANT("pipe", "a") "]", "does not exist" },
        { "'mutants':[" MUTANT("../outside", "a") "]", "outside the root" },
        { "'mutants':[" MUTANT("link", "a") "]", "outside the root" },
        { "'mutants':[" MUTANT("evaluation.json", "{") "]", "hidden from the server" },
        { REGISTRY ",'mutants':[" MUTANT(".env", "a") "]", "hidden from the server" },
        { "'mutants':[" MUTANT("server.js", "1") "," MUTANT("server.js", "2") "]", "two mutants" },
        { "'mutants':[{'id':'clean','file':'server.js','find':'1','replace':''}]", "control's" },
        { "'mutants':[{'id':'m','file':'server.js','find':'1'}]", "no \"replace\"" },
        { "'mutate':['*.py']", "matches no file" },
        { "'mutate':['../*']", "matches no file" },
        { "'mutate':['link']", "matches no file" },
        { "'trials':0", "cannot be 0" },
        { "'trials':1.5", "cannot be 1.5" },
        { "'build':[]", "names no command" },
        { "'build':' '", "names no command" },
        { "'build':7", "names no command" },
        { "'root':'absent'", "is no folder" },
        { "'root':'..'", "holds your home" },
        { "'root':'~/.config/x'", "dot-folder" },
        { "'root':'/etc'", "system" },
        { "'requirements':'absent.md'", "no requirements file" },
    };
    test_file("home/.config/x/file", span_of(""));
    test_file("home/p/.env", span_of("a"));
    test_file("home/p/wide", (struct span){ "\377\376a\0b\0", 6 });
    ck_assert(symlink(test_file("home/outside", span_of("a")), test_path("home/p/link")) == 0
              && mkfifo(test_path("home/p/pipe"), 0600) == 0);
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(setup_free) struct setup setup = { 0 };
        AUTO_FREE char *defects = load(&setup, cases[i][0]);
        assert_contains(defects, cases[i][1]);
        ck_assert_msg(!strchr(defects, '\n')[1], "more than one defect: %s", defects);
    }
}

TEST(all_defects_come_in_one_pass_and_in_order)
{
    AUTO(setup_free) struct setup setup = { 0 };
    AUTO_FREE char *defects = load(&setup, "'mutate':['x'],\n 'trials':-1,\n  'trails':1");
    ck_assert_str_eq(defects,
                     "1:12 the pattern \"x\" matches no file\n2:11 \"trials\" cannot be -1\n"
                     "3:3 unknown key \"trails\"\n");
}

TEST(trust_allows_a_broad_root)
{
    AUTO(setup_free) struct setup setup = { .trusted = true };
    load_sound(&setup, "'root':'..'");
    ck_assert_str_eq(setup.root, test_path("home"));
}

TEST(oracles_alone_are_sound_but_cannot_be_run)
{
    AUTO(setup_free) struct setup setup = { 0 };
    load_sound(&setup, "'oracles':[{'id':'o','tool':'*','at':'/outcome','equals':'ok'}]");
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err;
    setup.evaluation.config.defects = &defects;
    ck_assert(!setup_check_runnable(&setup, &err));
    assert_contains(defects.items[0].message, "\"registry\"");
    assert_contains(defects.items[1].message, "\"plan\"");
}

TEST(server_in_the_root_gets_it_unless_its_own_entry_refuses)
{
    AUTO(setup_free) struct setup setup = { 0 };
    load_sound(&setup,
               "'registry':[{'extends':'time','target':'node','targetArgs':['server.js']},"
               "{'extends':'time','interfaceId':'b','target':'uvx'},"
               "{'interfaceId':'c','target':'server.js','noWorkspace':true}]");
    ck_assert(!setup.servers[0].policy.no_workspace);
    ck_assert(setup.servers[1].policy.no_workspace && setup.servers[2].policy.no_workspace);
}

TEST(build_may_make_the_target_and_needs_a_shell_only_for_its_syntax)
{
    static const char *const cases[][2] = {
        { "'npm  run build'", "npm" }, { "'make CC=cc'", "make" }, { "'CC=cc make'", "sh" },
        { "'a && b'", "sh" },          { "['a b']", "a b" },       { "{'target':'go'}", "go" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(setup_free) struct setup setup = { 0 };
        AUTO_FREE char *members = string_format(
            "'registry':[{'target':'out/server','hide':['key']}],'build':%s", cases[i][0]);
        load_sound(&setup, members);
        ck_assert_str_eq(setup.build.target, cases[i][1]);
        ck_assert(list_has(&setup.build.hide, "key"));
    }
}

TEST(mutant_takes_the_line_ends_of_its_file)
{
    static const char *const cases[][3] = {
        { "a\r\nb\r\nc\r\n", "b\\nc", "a\r\nx\r\ny\r\n" },
        { "a\r\nb\r\n", "b", "a\r\nx\r\ny\r\n" },
        { "a\nb\nc\n", "b\\r\\nc", "a\nx\ny\n" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_file("home/p/rules", span_of(cases[i][0]));
        AUTO(setup_free) struct setup setup = { 0 };
        AUTO_FREE char *members = string_format(
            "'mutants':[{'id':'m','file':'rules','find':'%s','replace':'x\\ny'}]", cases[i][1]);
        load_sound(&setup, members);
        const struct mutant *mutant = setup.declared.items;
        ck_assert_uint_eq(mutant->line, 2);
        AUTO(buffer_free) struct buffer written = { 0 };
        struct error err;
        unlink(test_path("rules"));
        ck_assert(mutant_write(mutant, setup.root, test_path("."), &err));
        ck_assert(io_read_file(test_path("rules"), KIB, &written, &err));
        assert_span_is(buffer_span(&written), cases[i][2]);

        test_file("home/p/rules", span_of("edited"));
        ck_assert(!mutant_write(mutant, setup.root, test_path("."), &err));
    }
}

TEST(patterns_match_as_a_shell_user_expects)
{
    static const char *const files[] = { "s/a.js",   "s/a.test.js", "s/d/b.js",           "s/.c.js",
                                         "s/id_rsa", "runs/r.js",   "s/node_modules/n.js" };
    static const char *const cases[][2] = {
        { "'s/*.js'", "s/a.js s/a.test.js " },
        { "'./s/?.js','s/[a].js'", "s/a.js " },
        { "'**/*.js','!**/*.test.js'", "s/a.js s/d/b.js server.js " },
        { "'s'", "s/a.js s/a.test.js s/d/b.js " },
        { "'s/**','!s/d/'", "s/a.js s/a.test.js " },
        { "'s/node_modules/*','s/.c.js'", "s/.c.js s/node_modules/n.js " },
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        AUTO_FREE char *name = string_format("home/p/%s", files[i]);
        test_file(name, span_of(""));
    }
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(setup_free) struct setup setup = { 0 };
        AUTO_FREE char *members = string_format(REGISTRY ",'mutate':[%s]", cases[i][0]);
        load_sound(&setup, members);
        AUTO(buffer_free) struct buffer found = { 0 };
        for (size_t f = 0; f < setup.mutable_files.count; f++)
            buffer_format(&found, "%s ", setup.mutable_files.items[f]);
        assert_span_is(buffer_span(&found), cases[i][1]);
    }
}
