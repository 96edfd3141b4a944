/* Rewriting a client's config, and restoring it. */
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/wrap/dotenv.h"
#include "replay/wrap/rewrite.h"
#include "replay/wrap/save.h"
#include "tests/unit/support/sample.h"

#include <sys/stat.h>

extern const struct command wrap_command;

static void parse(struct client_config *config, struct span bytes)
{
    struct error err;
    ck_assert_msg(client_config_parse(config, "/p/config.json", bytes, &err), "%s in %.*s",
                  err.message, (int)bytes.size, bytes.data);
}

static void wrap_all(struct span bytes, const char *search_path, struct buffer *out)
{
    AUTO(client_config_free) struct client_config config = { 0 };
    parse(&config, bytes);
    struct wrapping wrapping = { "/bin/bellglass", "/p.json", &(struct list){ 0 }, search_path };
    for (size_t i = 0; i < config.count; i++)
        rewrite_wrap(&config, &config.entries[i], &wrapping);
    editor_write(&config.editor, out);
}

static void unwrap_all(struct span bytes, struct buffer *out)
{
    AUTO(client_config_free) struct client_config config = { 0 };
    AUTO(list_free) struct list places = { 0 };
    struct error err;
    parse(&config, bytes);
    for (size_t i = 0; i < config.count; i++) {
        ck_assert_pstr_eq(config.entries[i].policy, "/p.json");
        list_add(&places, config.entries[i].place);
    }
    ck_assert(places.count > 0 && rewrite_unwrap(&config, &places, out, &err));
}

static void assert_round_trip(struct span original)
{
    for (int with_path = 0; with_path < 2; with_path++) {
        AUTO(buffer_free) struct buffer wrapped = { 0 };
        AUTO(buffer_free) struct buffer restored = { 0 };
        wrap_all(original, with_path ? "/n/bin" : NULL, &wrapped);
        unwrap_all(buffer_span(&wrapped), &restored);
        ck_assert_msg(span_equals(buffer_span(&restored), original), "%.*s\nbecame\n%s",
                      (int)original.size, original.data, buffer_string(&restored));
    }
}

TEST(unwrap_gives_back_every_byte_of_any_layout)
{
    static const char *const gaps[] = { "",       "",   " ",          "\n  ",
                                        "\r\n\t", "\r", "/* é, ] */", "// \"ü\n" };
    static const char *const entries[] = {
        "{ 'command' : 'x' }",
        "{ 'command' : '\\u0078' , }",
        "{ 'command' : 'x' , 'args' : [ ] }",
        "{ 'args' : [ '--' , '${A:-b}' , ] , 'env' : { } , 'command' : 'é' }",
        "{ 'env' : { 'A' : 'b' , } , 'command' : 'x' , 'cwd' : '/' }",
    };
    for (int round = 0; round < 1000; round++) {
        AUTO_FREE char *plain = string_format("{ 'mcpServers' : { 'a' : %s } , 'projects' : { '/p' "
                                              ": { 'mcpServers' : { 'a' : %s } } } }",
                                              entries[test_random(COUNT(entries))],
                                              entries[test_random(COUNT(entries))]);
        AUTO(buffer_free) struct buffer text = { 0 };
        buffer_append_string(&text, test_random(2) ? "\xEF\xBB\xBF" : "");
        for (const char *at = plain; *at; at++) {
            if (*at == ' ')
                buffer_append_string(&text, gaps[test_random(COUNT(gaps))]);
            else
                buffer_append_byte(&text, (char)(*at == '\'' ? '"' : *at));
        }
        assert_round_trip(buffer_span(&text));
    }
}

TEST(a_config_in_utf16_stays_in_utf16)
{
    static const uint16_t text[] = u"\uFEFF{\"servers\":{\"\U0001F600\":{\"command\":\"x\"}}}";
    assert_round_trip((struct span){ (const char *)text, sizeof(text) - sizeof(text[0]) });
}

TEST(new_words_take_the_layout_and_line_ends_of_the_old)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    wrap_all(span_of(sample_json("{'servers':{'a':{'command':'x','args':[\r\n\t'y'\r\n]}}}")), NULL,
             &out);
    assert_span_is(
        buffer_span(&out),
        sample_json("{'servers':{'a':{'command':'/bin/bellglass','args':[\r\n\t'run',\r\n\t"
                    "'--policy',\r\n\t'/p.json',\r\n\t'--label',\r\n\t'server=a',\r\n\t"
                    "'--lasting',\r\n\t'--',\r\n\t'x',\r\n\t'y'\r\n]}}}"));
}

TEST(unwrap_keeps_what_the_user_has_added_since)
{
    static const char *const cases[][2] = {
        { "'args':[RUN,'x','new'],'env':{'PATH':'/n','A':'b'}", "'args':['new'],'env':{'A':'b'}" },
        { "'args':[RUN, /* why */ 'x'], 'env':{'PATH':'/n'},'z':1", "/* why */,'z':1" },
        { "'args':[\n  RUN,\n  'x',\n],'env':{'A':'b','PATH':'/n'}", "'env':{'A':'b'}" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *run = strstr(cases[i][0], "RUN");
        AUTO_FREE char *wrapped = string_format(
            "{'servers':{'a':{'command':'/bellglass',%.*s'run','--policy','/p.json','--label',"
            "'server=a','--label','added=args,env,PATH','--read','/r','--'%s}}}",
            (int)(run - cases[i][0]), cases[i][0], run + 3);
        AUTO_FREE char *expected = string_format("{'servers':{'a':{'command':'x'%s%s}}}",
                                                 cases[i][1][0] == '/' ? "" : ",", cases[i][1]);
        AUTO(buffer_free) struct buffer out = { 0 };
        unwrap_all(span_of(sample_json(wrapped)), &out);
        assert_span_is(buffer_span(&out), sample_json(expected));
    }
}

static const char *in_home(const char *name, const char *content)
{
    AUTO_FREE char *path = path_join("home", name);
    const char *file = test_file(path, span_of(sample_json(content)));
    setenv("HOME", test_path("home"), 1);
    const char *const variables[] = { "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME" };
    for (size_t i = 0; i < COUNT(variables); i++)
        unsetenv(variables[i]);
    return file;
}

static void assert_file_is(const char *path, const char *expected)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    struct error err;
    ck_assert(io_read_file(path, MIB, &bytes, &err));
    assert_span_is(buffer_span(&bytes), sample_json(expected));
}

/* The client saves its file while the first edit is being made. */
static bool append_space(void *rivals, struct client_config *config, struct buffer *out,
                         struct error *err)
{
    buffer_append(out, buffer_span(&config->bytes));
    buffer_append_byte(out, ' ');
    return (*(int *)rivals)-- <= 0
        || io_replace_file(config->path, span_of(sample_json("{'servers':{},'new':1}")), err);
}

TEST(a_change_that_the_client_makes_meanwhile_is_kept)
{
    const char *path = in_home(".claude.json", "{'servers':{}}");
    AUTO_FREE char *backup = NULL;
    struct error err;
    ck_assert(client_config_update(path, append_space, &(int){ 1 }, &backup, &err));
    assert_file_is(path, "{'servers':{},'new':1} ");
    assert_file_is(backup, "{'servers':{},'new':1}");
    ck_assert_int_lt(access(test_path("home/.claude.json.lock"), F_OK), 0);
}

TEST(links_of_both_kinds_and_the_mode_survive)
{
    const char *real = in_home("dotfiles/real.json", "{'servers':{}}");
    const char *soft = test_path("home/soft.json"), *hard = test_path("home/hard.json");
    ck_assert(chmod(real, 0640) == 0 && symlink(real, soft) == 0);
    for (int round = 0; round < 2; round++) {
        AUTO_FREE char *backup = NULL;
        struct error err;
        ck_assert(round == 0 || link(real, hard) == 0);
        ck_assert(client_config_update(soft, append_space, &(int){ 0 }, &backup, &err));
    }
    struct stat status;
    ck_assert(lstat(soft, &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert(stat(real, &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_file_is(hard, "{'servers':{}}  ");
}

/* `~` in what is expected stands for the home. */
static void assert_proposes(const char *name, const char *entry, int status, const char *expected)
{
    AUTO_FREE char *text = string_format("{'mcpServers':{'a':%s}}", entry);
    const char *config = in_home(name, text);
    AUTO(buffer_free) struct buffer wanted = { 0 };
    for (const char *at = sample_json(expected); *at; at++)
        buffer_append(&wanted, *at == '~' ? span_of(path_home()) : (struct span){ at, 1 });
    assert_contains(sample_run(&wrap_command, status, config, "--dry-run", "--json", NULL),
                    buffer_string(&wanted));
    assert_file_is(config, text);
    ck_assert_int_lt(access(test_path("home/.local"), F_OK), 0);
}

TEST(paths_in_an_entry_become_the_grants_that_they_need)
{
    static const char *const cases[][2] = {
        { "'args':['s.js','~/data']", "'read':['~/p'],'write':['~/data']" },
        { "'args':['s.js','--root=${userHome}/data/f']", "'write':['~/data/f']" },
        { "'args':['s.js','${UNSET:-.}']", "'read':[],'write':['~/p']" },
        { "'args':['s.js','--db','${env:HOME}/data/new.db']", "'write':['~/data']" },
        { "'args':['s.js','/var/absent']", "'write':[]" },
        { "'args':['s.js','~/data/absent','~/data']", "'write':['~/data']" },
        { "'args':['~/data']", "'read':['~/data','~/p'],'write':[]" },
        { "'env':{'KEY_FILE':'${HOME}/data/f','OUT':'${HOME}/data'}",
          "'read':['~/data/f','~/p'],'write':['~/data']" },
        { "'env':{'TMPDIR':'/tmp','N':1,'GONE':null}",
          "'environmentKeys':['TMPDIR','N'],'read':['~/p'],'write':[]" },
        { "'cwd':'${workspaceFolder}/../data'", "'workspace':'~/data'" },
        { "'args':['mcp-server-git']", "'write':['~/p','~/p/.git']" },
        { "'args':['mcp-server-github','.']", "'write':['~/p']," },
    };
    in_home("data/f", "");
    in_home("p/s.js", "");
    in_home("p/.git/HEAD", "");
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *entry = string_format("{'command':'node',%s}", cases[i][0]);
        assert_proposes("p/.mcp.json", entry, 0, cases[i][1]);
    }
    assert_proposes(".cursor/mcp.json", "{'command':'x','args':['${workspaceFolder}']}", 0,
                    "'flags':['--write','${workspaceFolder}','--hide','~']");
    assert_contains(sample_run(&wrap_command, 0, test_path("home/p/.mcp.json"), "--dry-run",
                               "--read-only", "--json", NULL),
                    "\"write\":[]");
}

TEST(an_entry_that_needs_a_decision_is_left_as_it_was)
{
    static const char *const cases[][2] = {
        { "'args':['/']", "its argument / is a home" },
        { "'args':['~']", "its argument ~ is a home" },
        { "'args':['..']", "its argument ~ is a home" },
        { "'args':['shortcut']", "its argument ~ is a home" },
        { "'args':['--key=~/.ssh/key']", "usually holds credentials" },
        { "'args':['~/.config/bellglass']", "own files" },
        { "'args':['--out=/tmp/absent.invalid/a']", "what it wrote there would vanish" },
        { "'env':{'LOG':'/dev/shm/absent.invalid'}", "what it wrote there would vanish" },
        { "'args':['--db','/tmp/a.db']", "saving /tmp/a.db needs its folder" },
        { "'args':['server-memory'],'env':{'MEMORY_FILE_PATH':'${HOME}/m.json'}",
          "saving ~/m.json needs its folder" },
        { "'env':{'LD_PRELOAD':'./x.so'}", "would load code into bellglass itself" },
        { "'env':{'*':'x'}", "cannot name its variable" },
        { "'args':'a b'", "is not a" },
        { "'args':['a\\u0000']", "what no program can be given" },
        { "'envFile':'absent'", "cannot read its envFile ~/p/absent" },
    };
    in_home(".ssh/key", "");
    in_home(".config/bellglass/key", "");
    in_home("p/f", "");
    ck_assert_int_eq(symlink("..", test_path("home/p/shortcut")), 0);
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *entry = string_format("{'command':'x',%s}", cases[i][0]);
        assert_proposes("p/.mcp.json", entry, 1, cases[i][1]);
    }
}

TEST(configs_that_hold_tokens_are_hidden_wherever_a_grant_shows_them)
{
    in_home("p/.vscode/mcp.json", "{'servers':{'b':{'env':{'TOKEN':'${input:token}'}}}}");
    assert_proposes("p/.mcp.json", "{'command':'x'}", 0, "'hide':[]");
    in_home("p/.cursor/mcp.json", "{'mcpServers':{'b':{'env':{'TOKEN':'dummy-token-1'}}}}");
    assert_proposes("p/.mcp.json", "{'command':'x','args':['--api-key','dummy-01']}", 0,
                    "'hide':['~/p/.mcp.json','~/p/.cursor/mcp.json']");
}

TEST(a_path_that_a_kept_policy_settles_costs_the_entry_no_flag)
{
    const char *entry = "{'command':'x','args':['~','.']}";
    assert_proposes("c.json", entry, 1, "its argument ~ is a home");
    AUTO(client_config_free) struct client_config config = { 0 };
    struct error err;
    ck_assert(client_config_load(&config, test_path("home/c.json"), &err));
    AUTO_FREE char *id = entry_id(&config, &config.entries[0]);
    AUTO_FREE char *policy = string_format(".config/bellglass/servers/%s.json", id);
    in_home(policy, "{'state':'~/state'}");
    assert_proposes("c.json", entry, 0, "'flags':['--write','.','--hide','~']");
}

TEST(no_flag_puts_a_token_in_a_policy)
{
    const char *config = in_home("c.json", "{'servers':{'a':{'command':'x'}}}");
    sample_run(&wrap_command, 0, config, "--dry-run", "--server=a", "--env=MODE=dummy", NULL);
    const char *text =
        sample_run(&wrap_command, 64, config, "--dry-run", "--server=a", "--env=TOKEN=dummy", NULL);
    ck_assert(strstr(text, "TOKEN looks secret") && !strstr(text, "dummy"));
}

TEST(another_program_called_bellglass_is_not_taken_on_trust)
{
    assert_proposes("p/.mcp.json", "{'command':'./bellglass','args':['run']}", 0,
                    "Its command is ./bellglass, and this bellglass is ");
}

TEST(servers_are_found_wherever_a_client_keeps_them)
{
    AUTO(client_config_free) struct client_config config = { 0 };
    parse(&config,
          span_of(sample_json("{'mcpServers':{'a':{}},'mcp':{'servers':{'b':{},'note':'text'}},"
                              "'projects':{'/x~/y':{'mcpServers':{'a':{}}},'/z':7}}")));
    ck_assert_uint_eq(config.count, 3);
    ck_assert_str_eq(config.entries[1].place, "/mcp/servers/b");
    ck_assert_str_eq(config.entries[2].place, "/projects/~1x~0~1y/mcpServers/a");
    ck_assert_str_eq(config.entries[2].project, "/x~/y");
    AUTO_FREE char *first = entry_id(&config, &config.entries[0]);
    AUTO_FREE char *second = entry_id(&config, &config.entries[2]);
    ck_assert_str_ne(first, second);
}

TEST(the_lines_of_a_quoted_value_are_never_taken_for_names)
{
    struct span text =
        span_of("# A=1\r\nexport B = two # why\nKEY=\"line\nc2VjcmV0==\n\"\nC='#3'\nD=");
    AUTO(buffer_free) struct buffer seen = { 0 };
    for (struct span name, value; dotenv_next(&text, &name, &value);)
        buffer_format(&seen, "%.*s<%.*s>", (int)name.size, name.data, (int)value.size, value.data);
    assert_span_is(buffer_span(&seen), "B<two>KEY<line\nc2VjcmV0==\n>C<#3>D<>");
}
