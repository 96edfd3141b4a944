/* From records to calls and phases, with their effects. */
#include "common/memory.h"
#include "replay/calls/stream.h"
#include "replay/command/commands.h"
#include "tests/unit/support/sample.h"

#include <inttypes.h>

#define OK "'result':{'content':[]}"
#define assert_has(text, part) assert_contains(text, sample_json(part))

static const char *lines_of(const char *name)
{
    return sample_run(&show_command, 0, "--json", test_path(name), NULL);
}

static void add_ending(struct trace_writer *trace, int64_t request, const char *members)
{
    sample_add(trace, "message", "'request':%" PRId64 ",%s", request, members);
}

TEST(each_ending_gives_its_outcome)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, sample_call(trace, "a", "{}"), OK);
    sample_reply(trace, sample_call(trace, "b", "{}"), "'result':{'isError':true}");
    sample_reply(trace, sample_call(trace, "c", "{}"), "'error':{'code':1}");
    add_ending(trace, sample_call(trace, "d", "{}"),
               "'from':'proxy','action':'forwarded','reason':'timeout','msg':{'result':{}}");
    add_ending(trace, sample_call(trace, "e", "{}"),
               "'from':'client','action':'forwarded','msg':{'method':'notifications/cancelled'}");
    add_ending(trace, sample_call(trace, "f", "{}"),
               "'from':'proxy','action':'forwarded','reason':'server-exited','msg':{'error':{}}");
    sample_call(trace, "g", "{}");
    sample_close(trace);

    const char *lines = lines_of("t");
    assert_has(lines, "'id':7,'tool':'a','arguments':{},'outcome':'ok','elapsedMs':");
    assert_has(lines, "'b','arguments':{},'outcome':'error'");
    assert_has(lines, "'c','arguments':{},'outcome':'error'");
    assert_has(lines, "'d','arguments':{},'outcome':'timeout'");
    assert_has(lines, "'e','arguments':{},'outcome':'cancelled'");
    assert_has(lines, "'f','arguments':{},'outcome':'error','reason':'server-exited'");
    assert_has(lines, "'g','arguments':{},'outcome':'unanswered','elapsedMs':null");
}

TEST(server_cannot_pass_its_reply_off_as_a_timeout)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, sample_call(trace, "a", "{}"), "'error':{'data':{'reason':'timeout'}}");
    sample_close(trace);
    assert_has(lines_of("t"), "'outcome':'error','elapsedMs'");
}

TEST(dropped_reply_neither_ends_a_call_nor_changes_its_outcome)
{
    static const char dropped[] = "'from':'server','action':'dropped','msg':{" OK "}";
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    int64_t call = sample_call(trace, "a", "{}");
    add_ending(trace, call, dropped);
    sample_read(trace, "/w/still", "workspace");
    add_ending(trace, call,
               "'from':'proxy','action':'forwarded','reason':'timeout','msg':{'result':{}}");
    add_ending(trace, call, dropped);
    sample_close(trace);

    const char *lines = lines_of("t");
    ck_assert_uint_eq(sample_count(lines, "outcome"), 1);
    assert_has(lines, "'outcome':'timeout'");
    assert_has(lines, "/w/still','allowed':true}]}\n{'phase':'idle','effects':[]}");
}

TEST(effects_go_to_their_calls_and_phases)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_read(trace, "/start", "system");
    int64_t first = sample_call(trace, "a", "{}");
    sample_read(trace, "/alone", "workspace");
    int64_t second = sample_call(trace, "b", "{}");
    sample_add(trace, "net", "'kind':'resolve','target':'x.test','allowed':false");
    sample_add(trace, "net", "'kind':'close','target':'x.test:1'");
    sample_reply(trace, second, OK);
    sample_reply(trace, first, OK);
    sample_read(trace, "/idle1", "workspace");
    sample_reply(trace, sample_call(trace, "c", "{}"), OK);
    sample_read(trace, "/idle2", "workspace");
    sample_add(trace, "phase", "'phase':'shutdown'");
    sample_add(trace, "syscall", "'kind':'write','targetBase64':'L/8=','result':'EROFS'");
    sample_close(trace);

    const char *lines = lines_of("t");
    assert_has(lines,
               "{'phase':'startup','effects':[{'kind':'read','target':'/start',"
               "'allowed':true}]}\n");
    assert_has(lines,
               "'effects':[{'kind':'resolve','target':'x.test','allowed':false,"
               "'shared':true}]}\n");
    assert_has(lines, "'target':'/alone','allowed':true},{'kind':'resolve'");
    assert_has(lines,
               "{'phase':'idle','effects':[{'kind':'read','target':'/idle1',"
               "'allowed':true},{'kind':'read','target':'/idle2','allowed':true}]}\n");
    assert_has(lines,
               "{'phase':'shutdown','effects':[{'kind':'write','target':'/\uFFFD',"
               "'targetBase64':'L/8=','allowed':false,'result':'EROFS'}]}\n");
    ck_assert_uint_eq(sample_count(lines, "\n"), 6);
}

TEST(denied_call_has_no_effects_and_does_not_end_startup)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    /* {"id":1,"method":"tools/call","params":{"name":"x","name":"y"}} */
    int64_t call = sample_add(trace, "message",
                              "'from':'client','action':'denied','reason':'duplicate-key',"
                              "'msgBase64':'eyJpZCI6MSwibWV0aG9kIjoidG9vbHMvY2FsbCIsInBhcmFtcyI6"
                              "eyJuYW1lIjoieCIsIm5hbWUiOiJ5In19'");
    sample_read(trace, "/meanwhile", "workspace");
    add_ending(trace, call, "'from':'proxy','action':'forwarded','msg':{'error':{}}");
    sample_add(trace, "message",
               "'from':'client','action':'dropped','reason':'tool-not-authorized',"
               "'msg':{'method':'tools/call','params':{'name':'quiet'}}");
    sample_close(trace);

    const char *lines = lines_of("t");
    assert_has(lines, "'tool':'x','arguments':{},'outcome':'denied','reason':'duplicate-key'");
    assert_has(lines, "'id':null,'tool':'quiet','arguments':{},'outcome':'denied'");
    assert_has(lines, "{'phase':'startup','effects':[{'kind':'read','target':'/meanwhile'");
    ck_assert_uint_eq(sample_count(lines, "/meanwhile"), 1);
}

#define HEADER "{'seq':0,'ns':0,'type':'header','format':1,'time':'2026-01-01T00:00:00.000Z'}\n"
#define CALL                                                                                       \
    "'type':'message','from':'client','action':'forwarded','msg':{'method':'tools/call'}}\n"

TEST(wall_time_follows_clock_records_and_cannot_overflow)
{
    sample_forge("t",
                 span_of(sample_json(HEADER "{'seq':1,'ns':1500000000," CALL
                                            "{'seq':2,'ns':2000000000,'type':'clock',"
                                            "'time':'2026-01-02T08:00:00.000Z'}\n"
                                            "{'seq':3,'ns':2250000000," CALL
                                            "{'seq':4,'ns':9223372036854775807," CALL)));
    const char *lines = lines_of("t");
    assert_has(lines, "'seq':1,'time':'2026-01-01T00:00:01.500Z'");
    assert_has(lines, "'seq':3,'time':'2026-01-02T08:00:00.250Z'");
    assert_has(lines, "'seq':4,'time':'2262-");
}

struct tally {
    size_t calls;
    size_t abandoned;
    size_t short_lists;
    size_t effects_each;
};

static void count_call(void *context, const struct call *call)
{
    struct tally *tally = context;
    tally->calls++;
    tally->abandoned += call->abandoned;
    tally->short_lists += call->effects.omitted > 0;
    size_t listed = 0;
    AUTO(effect_batch_free) struct effect_batch batch = { .of = &call->effects };
    while (effect_batch_next(&batch))
        listed += batch.count;
    if (!call->abandoned && listed + call->effects.omitted != tally->effects_each)
        ck_abort_msg("effects vanished without being counted");
}

static struct tally tally_flood(size_t calls, size_t effects, size_t path_size)
{
    AUTO_FREE char *path = string_format("/%0*d", (int)path_size, 0);
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    for (size_t i = 0; i < calls; i++)
        sample_call(trace, "a", "{}");
    for (size_t i = 0; i < effects; i++)
        sample_read(trace, path, "workspace");
    sample_close(trace);

    struct tally tally = { .effects_each = effects };
    struct call_stream stream;
    call_stream_start(&stream, (struct call_listener){ .context = &tally, .ended = count_call });
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct error err;
    ck_assert(trace_reader_open(&reader, test_path("t"), &err));
    for (struct trace_record record; trace_read(&reader, &record, &err);)
        call_stream_feed(&stream, &record);
    ck_assert_uint_le(stream.open.count, OPEN_CALLS_MAX);
    ck_assert_uint_le(stream.effect_bytes, EFFECT_BYTES_MAX);
    call_stream_finish(&stream);
    ck_assert_uint_eq(stream.effect_bytes, 0);
    ck_assert_uint_eq(tally.calls, calls);
    return tally;
}

TEST(five_hundred_concurrent_calls_keep_every_effect)
{
    ck_assert_uint_eq(tally_flood(500, 500, 40).short_lists, 0);
}

TEST(flood_of_open_calls_is_bounded_and_said)
{
    struct tally tally = tally_flood(OPEN_CALLS_MAX + 10, 1000, 4);
    ck_assert_uint_eq(tally.abandoned, 10);
    ck_assert_uint_eq(tally.short_lists, OPEN_CALLS_MAX);
}

TEST(flood_of_effects_loses_none)
{
    ck_assert_uint_eq(tally_flood(3, 40, MIB).short_lists, 0);
}

/* The line lists the paths with these numbers, in order, and no others. */
static void assert_numbered(const char *line, size_t first, size_t end)
{
    const char *stop = strchr(line, '\n');
    for (size_t i = first; i <= end; i++) {
        line = memmem(line, (size_t)(stop - line), "\"/n/", 4);
        if (i == end ? line != NULL : !line || strtoul(line += 4, NULL, 10) != i)
            ck_abort_msg("effect %zu is out of place", i);
    }
}

static void add_numbered(struct trace_writer *trace, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        sample_add(trace, "syscall", "'kind':'read','target':'/n/%zu/%0*d'", i, 20000, 0);
}

TEST(what_outgrows_memory_stays_with_its_own_call)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    AUTO_FREE char *large = string_format("{'pad':'%0*d','end':1}", (int)OPEN_CALL_BYTES_MAX, 0);
    add_numbered(trace, 0, 300);
    int64_t first = sample_call(trace, "a", large);
    add_numbered(trace, 300, 600);
    int64_t second = sample_call(trace, "b", large);
    add_numbered(trace, 600, 900);
    sample_reply(trace, first, OK);
    add_numbered(trace, 900, 1000);
    sample_reply(trace, second, OK);
    sample_close(trace);

    /* The second time there is nowhere to put a temporary file. */
    for (int round = 0; round < 2; round++) {
        const char *lines = lines_of("t");
        assert_numbered(lines, 0, 300);
        assert_numbered(strstr(lines, sample_json("'tool':'a'")), 300, 900);
        assert_numbered(strstr(lines, sample_json("'tool':'b'")), 600, 1000);
        ck_assert_uint_eq(sample_count(lines, sample_json("0','end':1},'outcome':'ok'")), 2);
        setenv("TMPDIR", test_path("absent"), 1);
    }
}

/* Each of `records` is the members of a syscall. Gives the startup line. */
static const char *merged(const char *const *records, const char *flag)
{
    unlink(test_path("t"));
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    for (; *records; records++)
        sample_add(trace, "syscall", "%s", *records);
    sample_close(trace);
    return sample_run(&show_command, 0, "--json", flag, test_path("t"), NULL);
}

#define YES ",'allowed':true"
#define WRITE(path) "'kind':'write','target':'" path "'"
#define RENAME(from, to) "'kind':'rename','source':'" from "','target':'" to "'"
#define EXEC(pid, path) "'kind':'exec','pid':" #pid ",'argv':['ls'],'target':'" path "'"

TEST(write_through_a_temporary_file_is_one_write)
{
    static const char *const records[] = {
        WRITE("/a") YES ",'result':'EEXIST'", WRITE("/a.1.tmp") YES, WRITE("/other") YES,
        RENAME("/a.1.tmp", "/a") YES,         WRITE("/a") YES,       NULL,
    };
    assert_has(merged(records, "--"),
               "[{'kind':'write','target':'/other','allowed':true},"
               "{'kind':'write','target':'/a','via':'/a.1.tmp','allowed':true}]");
    ck_assert_uint_eq(sample_count(merged(records, "--all"), "kind"), 5);

    static const char *const moved[] = {
        WRITE("/a~") YES,
        RENAME("/a~", "/a") YES ",'result':'EEXIST'",
        RENAME("/a~", "/a") YES ",'result':0",
        NULL,
    };
    assert_has(merged(moved, "--"),
               "[{'kind':'write','target':'/a','via':'/a~','allowed':true,'result':0}]");
}

TEST(rename_that_could_hide_something_stays_a_rename)
{
    static const char *const examples[][4] = {
        { WRITE("/config") YES, RENAME("/config", "/out") YES },
        { WRITE("/b") YES, RENAME("/a.tmp", "/b") YES },
        { WRITE("/a.tmp"), RENAME("/a.tmp", "/a") YES },
        { WRITE("/a.tmp") YES, RENAME("/a.tmp", "/a") },
        { WRITE("/a.tmp") YES, RENAME("/a.tmp", "/a") YES ",'result':'EXDEV'" },
        { WRITE("/a.tmp") YES ",'source':'/etc/shadow'", RENAME("/a.tmp", "/a") YES },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        const char *line = merged(examples[i], "--");
        ck_assert_msg(sample_count(line, "kind") == 2 && !strstr(line, "via"), "%s", line);
    }
}

TEST(search_of_path_is_one_exec)
{
    static const char *const search[] = {
        EXEC(1, "/x/ls"),
        EXEC(2, "/z/ls") YES,
        EXEC(1, "/y/ls") YES ",'result':'ENOENT'",
        EXEC(1, "/bin/ls") YES,
        NULL,
    };
    assert_has(merged(search, "--"),
               "[{'kind':'exec','target':'/z/ls','argv':['ls'],'allowed':true},{'kind':'exec',"
               "'target':'/bin/ls','argv':['ls'],'tried':['/x/ls','/y/ls'],'allowed':true}]");
    assert_has(merged(search, "--denied"), "[{'kind':'exec','target':'/x/ls'");

    static const char *const others[][4] = {
        { EXEC(1, "/x/ls") ",'result':0", EXEC(1, "/y/ls") },
        { EXEC(1, "/x/ls"), WRITE("/a") ",'pid':1", EXEC(1, "/y/ls") },
        { EXEC(1, "/x/sh"), EXEC(1, "/y/ls") },
    };
    for (size_t i = 0; i < COUNT(others); i++)
        ck_assert_ptr_null(strstr(merged(others[i], "--"), "tried"));
}

static const char *pick(const char *const *choices, size_t count)
{
    return choices[test_random(count)];
}

static void append_hostile_record(struct buffer *out, size_t seq)
{
    static const char *const types[] = { "message", "message", "message", "syscall",
                                         "net",     "noise",   "stderr",  "gap",
                                         "clock",   "phase",   "decoy",   "change" };
    static const char *const keys[] = { "from",   "action", "reason",     "request", "msg",
                                        "kind",   "target", "source",     "argv",    "argvBase64",
                                        "result", "zone",   "textBase64", "text",    "msgBase64",
                                        "time",   "phase",  "lost",       "allowed", "masked",
                                        "name",   "entry",  "size",       "digest" };
    static const char *const values[] = {
        "null",
        "true",
        "-1",
        "2",
        "1e999",
        "''",
        "'\\u001b[2J\\ud800\u200f'",
        "[]",
        "[1,{}]",
        "{}",
        "'!='",
        "'e30='",
        "'read'",
        "'rename'",
        "'exec'",
        "[{'name':'\\u001b','field':'msg','at':'/result/~'},{'field':'msg'},1]",
        "'denied'",
        "'proxy'",
        "'shutdown'",
        "'connect'",
        "{'method':'tools/call','id':[],'params':{'name':5,'arguments':'\\u009b'}}",
        "{'result':{'content':[3,{'type':'text'},{'type':'text','text':'\\u0000'}]}}",
        "{'error':7}",
        "{'method':{},'params':[]}",
    };
    buffer_format(out, "{'seq':%zu,'ns':%zu,'type':'%s'", seq, seq, pick(types, COUNT(types)));
    bool plausible = test_random(2) == 0;
    if (plausible)
        buffer_format(out, ",'from':'client','action':'forwarded','reason':0,'request':%zu",
                      test_random(seq));
    for (size_t i = plausible ? 4 : 0; i < COUNT(keys); i++)
        if (test_random(4) > 0)
            buffer_format(out, ",'%s':%s", keys[i], pick(values, COUNT(values)));
    buffer_append_string(out, "}\n");
}

TEST(fields_of_any_type_neither_crash_nor_reach_the_terminal)
{
    AUTO(buffer_free) struct buffer records = { 0 };
    buffer_append_string(&records, HEADER);
    for (size_t seq = 1; seq < 5000; seq++)
        append_hostile_record(&records, seq);
    const char *path = sample_forge("t", span_of(sample_json(buffer_string(&records))));

    static const char *const forms[] = { "--", "--all", "--json" };
    for (size_t i = 0; i < COUNT(forms); i++) {
        const char *text = sample_run(&show_command, 0, forms[i], path, NULL);
        assert_contains(text, "unanswered");
        ck_assert(!strchr(text, '\033') && !strstr(text, "\u200f") && !strstr(text, "\xc2\x9b"));
    }

    const char *rules = sample_json(
        "{'oracles':[{'id':'a','tool':'*','any':[{'at':'/response-body','equals':1},"
        "{'at':'/effects','contains':{'kind':'x'}},{'at':'/response-text','matches':'x'},"
        "{'at':'/call-inputs/a','exists':true},{'at':'/response/result','contains':1}]}]}");
    assert_contains(sample_run(&score_command, 1, path, "--evaluation",
                               test_file("evaluation.json", span_of(rules)), NULL),
                    "FAIL: ");
}
