/* `policy learn` and `status`, which read the same records. */
#include "common/memory.h"
#include "common/path.h"
#include "tests/unit/support/sample.h"

extern const struct command policy_command;
extern const struct command status_command;

/* `~` stands for the test's home, and ' for ". Valid until the next call. */
static const char *at_home(const char *text)
{
    static struct buffer out;
    out.size = 0;
    for (const char *at = sample_json(text); *at; at++)
        buffer_append(&out, *at == '~' ? span_of(path_home()) : (struct span){ at, 1 });
    return buffer_string(&out);
}

static struct trace_writer *start(const char *policy)
{
    static const char *const files[] = { "d/in/a",    "d/in/b",  "d/in/c", "d/one/a",
                                         "d/one/b",   "d/out/a", "d/.env", "d/.git/config",
                                         "private/a", ".ssh/key" };
    for (size_t i = 0; i < COUNT(files); i++) {
        AUTO_FREE char *name = path_join("home", files[i]);
        test_file(name, span_of(""));
    }
    clearenv();
    setenv("HOME", test_path("home"), 1);
    AUTO_FREE char *header =
        string_format(SAMPLE_TRACED ",'labels':{'server':'s'},'policy':{%s}", policy);
    struct trace_writer *trace = sample_start("traces/t.jsonl.zst", at_home(header));
    sample_reply(trace, sample_call(trace, "t", "{}"), "'result':{}");
    return trace;
}

static void effect(struct trace_writer *trace, const char *kind, const char *target, bool allowed)
{
    sample_add(trace, "syscall", "'kind':'%s','target':'%s','allowed':%s", kind, at_home(target),
               allowed ? "true" : "false");
}

static const char *learn(struct trace_writer *trace)
{
    sample_close(trace);
    return sample_run(&policy_command, 0, "learn", test_path("traces"), "--json", NULL);
}

static const char *status(struct trace_writer *trace)
{
    sample_close(trace);
    return sample_run(&status_command, 0, "--trace-dir", test_path("traces"), NULL);
}

TEST(reads_are_folded_and_a_write_takes_its_folder)
{
    struct trace_writer *trace = start("'tools':['*'],'write':['~/d'],'read':['~/private']");
    const char *const reads[] = { "~/d/in/a", "~/d/in/b", "~/d/in/c", "~/d/one/a", "~/d/absent" };
    for (size_t i = 0; i < COUNT(reads); i++)
        effect(trace, "read", reads[i], true);
    effect(trace, "write", "~/d/out/new/deep", true);
    const char *draft = learn(trace);
    assert_contains(draft,
                    at_home("'tools':['t'],'noWorkspace':true,'read':['~/d/in','~/d/one/a'],"
                            "'write':['~/d/out']}"));
}

TEST(a_rename_keeps_both_its_ends_in_one_grant)
{
    struct trace_writer *trace = start("'tools':['t'],'write':['~/d']");
    sample_add(trace, "syscall", "%s",
               at_home("'kind':'rename','source':'~/d/in/a','target':'~/d/out/a','allowed':true"));
    const char *draft = learn(trace);
    assert_contains(draft, at_home("'write':['~/d']}"));
}

TEST(no_record_earns_more_than_the_recorded_policy_had)
{
    struct trace_writer *trace = start("'tools':['t*'],'read':['~/d'],'hosts':['*.a.test:443']");
    ck_assert_int_eq(symlink("../private", test_path("home/d/planted")), 0);
    effect(trace, "read", "~/private/a", false);
    effect(trace, "read", "~/private/a", true);
    effect(trace, "read", "~/d/../private/a", true);
    effect(trace, "read", "~/d/planted/a", true);
    effect(trace, "read", "~/d/.env", true);
    effect(trace, "write", "~/d/out/a", true);
    sample_reply(trace, sample_call(trace, "t*", "{}"), "'result':{}");
    sample_reply(trace, sample_call(trace, "other", "{}"), "'result':{}");
    const char *const hosts[] = { "b.test:443", "*.a.test:443", "x.a.test:22", "x.a.test:443" };
    for (size_t i = 0; i < COUNT(hosts); i++)
        sample_add(trace, "net", "'kind':'connect','target':'%s','allowed':true", hosts[i]);
    sample_add(trace, "net", "'kind':'connect','target':'y.a.test:443','allowed':false");
    const char *draft = learn(trace);
    assert_contains(draft,
                    at_home("'tools':['t'],'noWorkspace':true,'read':['~/d'],"
                            "'hosts':['x.a.test:443']}"));
}

TEST(what_the_recorded_policy_forbade_stays_forbidden)
{
    struct trace_writer *trace = start(
        "'tools':['*',{'name':'t*','maxCalls':2},{'name':'*','arguments':{'required':['a']}}],"
        "'write':['~/d'],'read':['~/d/in'],'hide':['.env','*.pem']");
    effect(trace, "write", "~/d/.git/config", true);
    const char *draft = learn(trace);
    assert_contains(draft,
                    at_home("'tools':[{'name':'t','arguments':{'required':['a']}},{'name':'t*',"
                            "'maxCalls':2}],'noWorkspace':true,'read':['~/d/in'],'write':['~/d'],"
                            "'hide':['*.pem']}"));
}

TEST(a_header_that_claims_the_home_or_its_keys_gets_a_comment)
{
    struct trace_writer *trace = start("'tools':['t'],'write':['~','/'],'read':['~/.ssh']");
    effect(trace, "write", "~/new", true);
    effect(trace, "write", "/new", true);
    effect(trace, "read", "~/.ssh/key", true);
    const char *draft = learn(trace);
    assert_contains(draft, sample_json("'tools':['t'],'noWorkspace':true}"));
    assert_contains(draft, "is a home or a shared folder");
}

TEST(lost_events_keep_the_recorded_paths_whole)
{
    struct trace_writer *trace = start("'tools':['t'],'read':['~/d']");
    sample_add(trace, "gap", "'lost':1");
    const char *draft = learn(trace);
    assert_contains(draft, at_home("'read':['~/d']}"));
    assert_contains(draft, "kept whole");
}

TEST(no_text_breaks_out_of_a_comment)
{
    static const char *const breaks[] = { "\\n", "\\r", "\\u2028", "*/", "\\u001b[2J", "\\u0085" };
    struct trace_writer *trace = start("'tools':['t']},'command':['x\\n{'],'other':{");
    for (size_t i = 0; i < COUNT(breaks); i++) {
        sample_add(trace, "net", "'kind':'resolve','target':'a%s,\\'hosts\\':[]','allowed':false",
                   breaks[i]);
        sample_add(trace, "syscall",
                   "'kind':'write','target':'/a%s,\\'write\\':[]','allowed':false", breaks[i]);
    }
    assert_contains(learn(trace),
                    sample_json("{'policy':{'kind':'mcp','tools':['t'],'noWorkspace':true},"));
    const char *text = sample_run(&policy_command, 0, "learn", test_path("traces"), NULL);
    ck_assert_uint_eq(sample_count(text, "//   it could not"), 2 * COUNT(breaks));
    for (; *text; text++)
        ck_assert(*text == '\n' || (*text >= ' ' && *text <= '~'));
}

TEST(a_header_that_would_not_load_is_invalid)
{
    sample_close(start("'tools':[{'name':'t','pin':'none'}]"));
    assert_contains(
        sample_run(&policy_command, EXIT_INVALID, "learn", test_path("traces"), "--json", NULL),
        "cannot be used");
}

TEST(status_leaves_out_what_runtimes_look_for)
{
    struct trace_writer *trace = start("'tools':['t']");
    test_file("home/package.json", span_of("{}"));
    const char *const reads[] = { "~", "~/package.json", "~/absent", "/proc/cmdline",
                                  "/etc/ld.so.conf" };
    for (size_t i = 0; i < COUNT(reads); i++)
        effect(trace, "read", reads[i], false);
    effect(trace, "write", "~/d/__pycache__/a.pyc", false);
    effect(trace, "syscall", "io_uring_setup", false);
    assert_contains(status(trace), "nothing was refused");
}

TEST(status_ends_each_refusal_with_its_change)
{
    struct trace_writer *trace = start("'tools':['t'],'limits':{'messageMiB':64}");
    effect(trace, "read", "~/.ssh/key", false);
    effect(trace, "write", "~/d/.git/index.lock", false);
    effect(trace, "write", "~/d/.git/config", false);
    effect(trace, "write", "~/.new/a", false);
    effect(trace, "syscall", "ptrace", false);
    sample_add(trace, "net",
               "'kind':'resolve','target':'a.test','allowed':true,'address':'127.77.0.1'");
    effect(trace, "connect", "127.77.0.1:8443", false);
    sample_add(trace, "net", "'kind':'resolve','target':'*.test','allowed':false");
    sample_add(trace, "message",
               "'from':'server','action':'denied','reason':'method-not-authorized',"
               "'msg':{'id':1,'method':'sampling/createMessage'}");
    sample_add(trace, "message",
               "'from':'server','action':'rewritten','reason':'list-filtered','msg':"
               "{'result':{'tools':[{'name':'*'},{'name':'t'}]}},'sent':{'result':{'tools':[{'name'"
               ":'t'}]}}");
    sample_add(trace, "noise", "'from':'server','reason':'message-too-large'");
    const char *text = status(trace);
    const char *const changes[] = {
        "-> that usually holds credentials; if you are sure, add '~/.ssh/key' to 'read'\n",
        "(2 times, last ",
        "if you are sure, add '~/d/.git' to 'write'\n",
        "-> create it, and add '~/.new' to 'write'\n",
        "-> add 'a.test:8443' to 'hosts'\n",
        "-> add 'sampling' to 'clientFeatures'\n",
        "-> set 'messageMiB': 128 in 'limits'\n",
    };
    for (size_t i = 0; i < COUNT(changes); i++)
        assert_contains(text, at_home(changes[i]));
    ck_assert_uint_eq(sample_count(text, "-> no change to a policy allows just that\n"), 3);
}

TEST(status_keeps_the_latest_of_a_flood)
{
    struct trace_writer *trace = start("'tools':['t']");
    for (int i = 0; i < 250; i++)
        sample_add(trace, "net", "'kind':'resolve','target':'h%d.test','allowed':false", i);
    const char *text = status(trace);
    assert_contains(text, "h249.test");
    assert_contains(text, "190 more");
    assert_contains(text, "50 earlier ones");
}

TEST(a_draft_takes_settings_from_a_wrapped_policy_but_no_token)
{
    struct trace_writer *trace = start("'interfaceId':'s','environmentKeys':['API_TOKEN','MODE']");
    test_file("home/.config/bellglass/servers/s.json",
              span_of(sample_json("{'environmentKeys':['API_TOKEN=dummy','MODE=fast']}")));
    const char *draft = learn(trace);
    assert_contains(draft, sample_json("'environmentKeys':['API_TOKEN','MODE=fast']"));
    ck_assert_ptr_null(strstr(draft, "dummy"));
}

TEST(a_temporary_name_is_not_offered_as_a_grant)
{
    struct trace_writer *trace = start("'tools':['t']");
    effect(trace, "write", "~/m.json.b63bb4e7.tmp", false);
    effect(trace, "write", "~/.tool", false);
    const char *text = status(trace);
    assert_contains(text, at_home("create it, and add '~/.tool'"));
    ck_assert_ptr_null(strstr(text, ".tmp\" to"));
}
