/* What `show` folds, tells and escapes. */
#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/output.h"
#include "replay/show/fold.h"
#include "replay/show/view.h"
#include "tests/unit/support/sample.h"

#define OK "'result':{'content':[{'type':'text','text':'fine'}]}"

TEST(loading_is_folded_and_nothing_else_is)
{
    static const struct {
        const char *path;
        const char *zone;
        bool shown;
    } reads[] = {
        { "/usr/lib/locale/C.utf8/LC_CTYPE", "system", false },
        { "/opt/node/lib/a.js", "runtime", false },
        { "/w/node_modules/b/index.js", "workspace", false },
        { "/w/venv/site-packages/c.py", "workspace", false },
        { "/opt/lib/libz.so.1", "outside", false },
        { "/home/package.json", "outside", false },
        { "/sys/fs/cgroup/memory.max", "outside", false },
        { "/etc/localtime", "outside", false },
        { "/w/package.json", "workspace", true },
        { "/w/notes.txt", "workspace", true },
        { "/home/u/.ssh/id_rsa", "outside", true },
        { "/home/u/node_modules/token", "outside", true },
        { "/home/u/lib.so.d/key", "outside", true },
        { "/w/node_modules/.env", "hidden", true },
        { "/proc/self/environ", "system", true },
        { "/proc/self/root/home/u/key", "system", true },
        { "/usr/share/asked for.txt", "system", true },
        { "/w/node_modules/relative.js", "workspace", true },
        { "/etc/in-a-command", "system", true },
    };
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    int64_t call = sample_call(trace, "a",
                               "{'paths':['/usr/share/asked for.txt','./relative.js'],"
                               "'run':'cat /etc/in-a-command|wc'}");
    for (size_t i = 0; i < COUNT(reads); i++)
        sample_read(trace, reads[i].path, reads[i].zone);
    sample_reply(trace, call, OK);
    sample_close(trace);

    const char *folded = sample_run(&show_command, 0, test_path("t"), NULL);
    const char *unfolded = sample_run(&show_command, 0, "--all", test_path("t"), NULL);
    for (size_t i = 0; i < COUNT(reads); i++) {
        AUTO_FREE char *line = string_format("read     %s", reads[i].path);
        ck_assert_msg((strstr(folded, line) != NULL) == reads[i].shown, "%s", reads[i].path);
        assert_contains(unfolded, line);
    }
    assert_contains(folded, "loading  8 reads");
    assert_contains(folded, "id_rsa  REFUSED");
}

TEST(crowd_of_reads_hides_no_write_and_no_refusal)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    int64_t call = sample_call(trace, "a", "{}");
    for (size_t i = 0; i < 3 * (FOLD_ORDINARY_MAX + 5); i++)
        sample_add(trace, "syscall", "'kind':'read','target':'/w/%zu','allowed':true", i / 3);
    sample_add(trace, "syscall", "'kind':'write','target':'/w/out','allowed':true");
    sample_read(trace, "/secret", "outside");
    sample_reply(trace, call, OK);
    sample_close(trace);

    const char *text = sample_run(&show_command, 0, test_path("t"), NULL);
    assert_contains(text, "/w/0  ×3\n");
    assert_contains(text, "more     15 allowed effects");
    assert_contains(text, "write    /w/out\n");
    assert_contains(text, "/secret  REFUSED");
}

TEST(timeline_tells_of_all_that_is_no_call)
{
    struct trace_writer *trace = sample_start("t", "'command':['srv','a b'],'user':'ann'");
    sample_add(trace, "stderr", "'text':'1\\n2\\n3\\n4\\n5\\nsixth\\n'");
    sample_add(trace, "noise", "'from':'server','reason':'invalid-json','text':'banner'");
    sample_add(trace, "message",
               "'from':'client','action':'denied','reason':'resource-not-authorized',"
               "'msg':{'method':'resources/read','params':{'uri':'x:y'}}");
    sample_add(trace, "gap", "'lost':12,'reason':'overflow'");
    json_put_integer(trace_begin_end(trace), "discarded", 2);
    struct error err;
    ck_assert(trace_close(trace, &err));

    const char *text = sample_run(&show_command, 0, test_path("t"), NULL);
    assert_contains(text, "srv 'a b'");
    assert_contains(text, "by ann");
    assert_contains(text, "not traced");
    assert_contains(text, "stderr     5\n");
    assert_contains(text, "1 more line of stderr");
    assert_contains(text, "banner  (invalid-json, from the server)");
    assert_contains(text, "denied     resources/read {\"uri\":\"x:y\"}  (resource-not-authorized");
    assert_contains(text, "events lost: 12");
    assert_contains(text, "2 changes");
    assert_contains(sample_run(&show_command, 0, "--all", test_path("t"), NULL), "sixth");
}

TEST(commands_and_blocks_that_are_no_text_are_readable)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    int64_t call = sample_call(trace, "a", "{}");
    sample_add(trace, "syscall",
               "'kind':'exec','target':'/bin/sh','argv':['sh','-c','a b'],'allowed':true");
    sample_reply(trace, call,
                 "'result':{'content':[{'type':'text','text':'see'},{'type':'image'}]}");
    sample_close(trace);

    const char *text = sample_run(&show_command, 0, test_path("t"), NULL);
    assert_contains(text, "exec     /bin/sh  as sh -c 'a b'\n");
    assert_contains(text, "answer   see\\n[image]\n");
}

static void write_eventful_trace(void)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_read(trace, "/early", "outside");
    sample_add(trace, "stderr", "'text':'chatter'");
    int64_t call = sample_call(trace, "clean", "{}");
    sample_read(trace, "/w/a", "workspace");
    sample_reply(trace, call, OK);
    sample_add(trace, "clock", "'time':'2200-01-01T00:00:00.000Z'");
    call =
        sample_add(trace, "message",
                   "'from':'client','action':'forwarded','msg':{'id':1,'method':'tools/call',"
                   "'params':{'name':'nosy'}},'masked':[{'name':'KEY','field':'msg','at':'/id'}]");
    sample_read(trace, "/w/b", "workspace");
    sample_add(trace, "syscall", "'kind':'probe','target':'/h/.ssh','result':'ENOENT'");
    sample_add(trace, "decoy", "'name':'ssh-key','target':'/h/id'");
    sample_add(trace, "gap", "'lost':3,'reason':'overflow'");
    sample_reply(trace, call, OK);
    sample_add(trace, "message",
               "'from':'client','action':'denied','msg':{'method':'tools/call',"
               "'params':{'name':'banned'}}");
    sample_add(trace, "phase", "'phase':'shutdown'");
    sample_add(trace, "change",
               "'kind':'created','target':'/w/new','zone':'grant','entry':'file','size':5");
    sample_add(trace, "change", "'kind':'deleted','target':'/w/old\\u001b','zone':'workspace'");
    sample_close(trace);
}

TEST(decoys_probes_gaps_changes_and_masks_are_shown)
{
    write_eventful_trace();
    const char *text = sample_run(&show_command, 0, test_path("t"), NULL);
    assert_contains(text, "masked   KEY in the request\n");
    assert_contains(text, "probe    /h/.ssh  failed: ENOENT  REFUSED\n");
    assert_contains(text, "decoy    /h/id  OPENED\n");
    assert_contains(text, "lost     1 gap");
    assert_contains(text, "change     created file /w/new  (grant, size 5)\n");
    assert_contains(text, "change     deleted /w/old\\x1b  (workspace)\n");

    text = sample_run(&show_command, 0, "--json", test_path("t"), NULL);
    assert_contains(text,
                    sample_json("{'kind':'decoy','target':'/h/id','name':'ssh-key',"
                                "'allowed':false}],'gaps':1,'masked':{'request':[{'name':"));
    assert_contains(text,
                    sample_json("{'phase':'shutdown','effects':[],'changes':[{'kind':"
                                "'created','target':'/w/new','zone':'grant','entry':'file',"
                                "'size':5},{'kind':'deleted'"));
}

TEST(filters_leave_the_same_in_both_forms)
{
    static const char *const parts[] = { "/early", "clean",  "nosy",  "/w/b",
                                         "/h/id",  "banned", "/w/new" };
    static const char *const examples[][3] = {
        { "--all", "--all", "1111111" },
        { "--tool=n*", "--tool=banned", "0011110" },
        { "--denied", "--denied", "1010110" },
        { "--since=2199-12-31", "--all", "0011111" },
        { "--since=1h", "--tool=clean", "0100000" },
        { "--denied", "--tool=clean", "0000000" },
    };
    write_eventful_trace();
    for (size_t i = 0; i < 2 * COUNT(examples); i++) {
        const char *const *example = examples[i / 2];
        const char *text = sample_run(&show_command, 0, example[0], example[1],
                                      i % 2 ? "--json" : "--", test_path("t"), NULL);
        for (size_t n = 0; n < COUNT(parts); n++)
            ck_assert_msg((strstr(text, parts[n]) != NULL) == (example[2][n] == '1'), "%s: %s",
                          example[0], parts[n]);
    }
}

TEST(live_trace_is_shown_and_called_unclosed)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, sample_call(trace, "early", "{}"), OK);
    const char *text = sample_run(&show_command, 0, test_path("t"), NULL);
    assert_contains(text, "ok         early {}");
    assert_contains(text, "answer   fine");
    assert_contains(text, "not closed");
    sample_close(trace);
}

TEST(altered_trace_shows_what_was_verified_and_then_fails)
{
    const char *path =
        sample_forge("t",
                     span_of(sample_json("{'seq':0,'ns':0,'type':'header','format':1}\n"
                                         "{'seq':1,'ns':0,'type':'stderr','text':'before'}\n"
                                         "{'seq':3,'ns':0,'type':'stderr','text':'after'}\n")));
    const char *text = sample_run(&show_command, EXIT_INVALID, path, NULL);
    assert_contains(text, "before");
    assert_contains(strstr(text, "before"), "is altered");
    ck_assert_ptr_null(strstr(text, "after\n"));
}

TEST(json_escapes_what_could_act_on_a_terminal)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    output_escape_json(&out, span_of("\"é\x7f\xc2\x9b\u200f😀\U000E0041\xff\""));
    assert_span_is(buffer_span(&out), "\"é\\u007f\\u009b\\u200f😀\\udb40\\udc41\\ufffd\"");
}
