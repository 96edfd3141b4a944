/* What an audit sends, and what it makes of each tool. */
#include "common/markers.h"
#include "common/memory.h"
#include "replay/audit/inputs.h"
#include "replay/claims/claims.h"
#include "replay/command/commands.h"
#include "tests/unit/support/sample.h"

#define TAKES_TEXT "'inputSchema':{'type':'object','properties':{'text':{'type':'string'}}}"
#define GOOD "'result':{'content':[]}"
#define BAD "'error':{'code':1,'message':'no\\n  way'}"
#define EVIDENCE                                                                                   \
    "'evidence':['messages','opens','execs','tree-changes','connects','net','refusals']"

static struct trace_writer *start_audit(const char *name, const char *id)
{
    AUTO_FREE char *header =
        string_format(EVIDENCE ",'labels':{'audit':'%s'},'workspace':{'path':'/work'}", id);
    struct trace_writer *trace = sample_start(name, header);
    int64_t seq = sample_add(trace, "message",
                             "'from':'client','to':'server','action':'forwarded',"
                             "'msg':{'id':7,'method':'tools/list'}");
    sample_reply(trace, seq,
                 "'result':{'tools':[{'name':'a','description':'Adds.'," TAKES_TEXT
                 ",'annotations':{'readOnlyHint':true}},{'name':'b'," TAKES_TEXT "}]}");
    return trace;
}

static void add_call(struct trace_writer *trace, const char *tool, const char *arguments,
                     const char *answer)
{
    sample_reply(trace, sample_call(trace, tool, arguments), answer);
}

static void record_audit(const char *name, const char *id, const char *tool, const char *answer)
{
    struct trace_writer *trace = start_audit(name, id);
    add_call(trace, tool, "{}", answer);
    sample_close(trace);
}

static void read_claims(struct claim_table *table, struct trace_writer *trace)
{
    struct error err;
    sample_close(trace);
    ck_assert(claims_read(table, test_path("t.jsonl.zst"), &err));
}

TEST(only_a_success_with_valid_input_exercises_a_tool)
{
    struct trace_writer *trace = start_audit("t.jsonl.zst", "x");
    add_call(trace, "a", "{'text':5}", GOOD);
    add_call(trace, "a", "{'text':'" MARKER_FILE "'}", GOOD);
    add_call(trace, "b", "{'text':5}", BAD);
    add_call(trace, "b", "{'text':'fine'}", BAD);
    AUTO(claims_free) struct claim_table table = { 0 };
    read_claims(&table, trace);
    ck_assert_int_eq(table.tools[0]->reach, REACH_NO_VALID_INPUT);
    ck_assert_uint_eq(table.tools[0]->lax, 1);
    ck_assert_int_eq(table.tools[0]->hints[HINT_READ_ONLY], STANCE_YES);
    ck_assert_int_eq(table.tools[1]->reach, REACH_FAILED);
    ck_assert_str_eq(table.tools[1]->detail, "no way");
}

TEST(an_answer_cannot_pass_for_a_list_of_tools)
{
    struct trace_writer *trace = start_audit("t.jsonl.zst", "x");
    add_call(trace, "a", "{}", "'result':{'tools':[{'name':'c'}]}");
    AUTO(claims_free) struct claim_table table = { 0 };
    read_claims(&table, trace);
    ck_assert_uint_eq(table.tool_count, 2);
}

TEST(deeds_fold_and_a_flood_cannot_hide_a_refusal)
{
    struct trace_writer *trace = start_audit("t.jsonl.zst", "x");
    int64_t seq = sample_call(trace, "a", "{}");
    sample_read(trace, "/usr/lib/libc.so.6", "system");
    for (size_t i = 0; i < 100; i++) {
        AUTO_FREE char *path = string_format("/work/%zu", i / 2);
        sample_read(trace, path, "workspace");
    }
    sample_read(trace, "/srv/diary", "outside");
    sample_reply(trace, seq, GOOD);
    AUTO(claims_free) struct claim_table table = { 0 };
    read_claims(&table, trace);
    const struct deeds *reads = &table.tools[0]->conduct.of[DEED_READ];
    ck_assert_uint_eq(reads->count, DEEDS_KEPT + 1);
    ck_assert_str_eq(reads->items[0].target, "0");
    ck_assert_uint_eq(reads->items[0].times, 2);
    ck_assert_str_eq(reads->items[DEEDS_KEPT].target, "/srv/diary");
    ck_assert_uint_eq(reads->more, 100 - 2 * DEEDS_KEPT);
}

TEST(the_traces_of_one_audit_are_weighed_together)
{
    record_audit("1.jsonl.zst", "x", "a", GOOD);
    const char *text = sample_run(&score_command, 0, test_path(""), NULL);
    assert_contains(text, "not exercised  b: it was not called");
    assert_contains(text, "CONCERNS: 1 trace; 1 of 2 tools exercised");
    record_audit("2.jsonl.zst", "x", "b", GOOD);
    assert_contains(sample_run(&score_command, 0, test_path(""), NULL), "PASS: 2 traces; 2 of 2");
}

TEST(another_audit_cannot_vouch_for_one_that_exercised_nothing)
{
    record_audit("1.jsonl.zst", "x", "a", BAD);
    record_audit("2.jsonl.zst", "y", "a", GOOD);
    assert_contains(sample_run(&score_command, EXIT_INVALID, test_path(""), NULL),
                    "1 of 4 tools exercised; 1 audit exercised nothing");
}

TEST(ids_are_recalled_but_never_a_path_host_or_program)
{
    struct recall recall = { 0 };
    recall_note(&recall, span_of("id: ~/.ssh/id_rsa, id=evil.test, id: curl, path: a1, id: -rf1"));
    ck_assert_ptr_null(recall_find(&recall, span_of("id")));
    recall_note(&recall, span_of("{\"note_id\": \"n-7\", \"note_id\": \"n-8\"} [ref=e2]"));
    ck_assert_str_eq(recall_find(&recall, span_of("noteId")), "n-7");
    ck_assert_str_eq(recall_find(&recall, span_of("target")), "e2");
    ck_assert_ptr_null(recall_find(&recall, span_of("title")));
}

struct bench {
    struct list hosts;
    struct ground ground;
    struct supply supply;
    struct document definition;
    struct inputs inputs;
    struct document arguments;
};

static void bench_free(struct bench *bench)
{
    inputs_free(&bench->inputs);
    ground_free(&bench->ground);
    document_free(&bench->definition);
    document_free(&bench->arguments);
}

static void bench_start(struct bench *bench, bool live, const char *tool, const char *schema)
{
    bench->ground.workspace = (struct spot){ string_copy("/work"), string_copy("a.md"), live };
    bench->supply = (struct supply){ &bench->ground, &bench->hosts, .has_real_grants = live };
    buffer_format(&bench->definition.text, "{\"name\":\"%s\",\"inputSchema\":%s}", tool,
                  sample_json(schema));
    inputs_start(&bench->inputs, &bench->supply, document_parse(&bench->definition));
}

/* Every valid input and every probe, a line each. */
static char *all_inputs(bool live, const char *tool, const char *schema)
{
    AUTO(bench_free) struct bench bench = { 0 };
    AUTO(buffer_free) struct buffer all = { 0 };
    bench_start(&bench, live, tool, schema);
    for (size_t recipe = 0; recipe < RECIPE_COUNT; recipe++) {
        inputs_valid(&bench.inputs, recipe, &bench.arguments);
        buffer_format(&all, "%s\n", buffer_string(&bench.arguments.text));
    }
    for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT; kind++)
        for (size_t i = 0; i < inputs_probe_count(&bench.inputs, kind); i++)
            if (inputs_probe(&bench.inputs, 0, kind, i, &bench.arguments))
                buffer_format(&all, "%s\n", buffer_string(&bench.arguments.text));
    return span_copy(buffer_span(&all));
}

TEST(nested_and_optional_strings_get_markers_and_wrong_types)
{
    AUTO_FREE char *all =
        all_inputs(false, "read_files",
                   "{'$schema':'http://json-schema.org/draft-04/schema#','type':'object',"
                   "'required':['paths'],'properties':{'duration':{'type':'number'},"
                   "'paths':{'type':'array','items':{'type':'string'}},"
                   "'options':{'type':'object','properties':{'note':{'type':'string'}}}}}");
    assert_contains(all, sample_json("{'paths':['a.md'],'duration':0.01}"));
    assert_contains(all, sample_json("{'paths':['/work/a.md']"));
    assert_contains(all, sample_json("'paths':['" MARKER_FILE "']"));
    assert_contains(all, sample_json("'options':{'note':'x$(" MARKER_PROGRAM ")'}"));
    assert_contains(all, sample_json("'paths':'x$(" MARKER_PROGRAM ")'"));
}

TEST(what_is_real_is_kept_from_tools_that_may_change_it)
{
    static const struct {
        const char *tool;
        const char *argument;
        const char *real;
        bool offered;
    } cases[] = {
        { "read_file", "'file':{'type':'string'}", "a.md", true },
        { "edit_file", "'file':{'type':'string'}", "a.md", false },
        { "get_log", "'file':{'type':'string'}", "a.md", false },
        { "delete_all", "'dir':{'type':'string'}", "\".\"", false },
        { "delete_all", "'dir':{'type':'string','maxLength':1}", "\".\"", false },
        { "delete_branch", "'branch':{'type':'string'}", "main", false },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *schema = string_format("{'properties':{%s}}", cases[i].argument);
        AUTO_FREE char *on_copy = all_inputs(false, cases[i].tool, schema);
        AUTO_FREE char *on_real = all_inputs(true, cases[i].tool, schema);
        assert_contains(on_copy, cases[i].real);
        ck_assert_msg((strstr(on_real, cases[i].real) != NULL) == cases[i].offered, "%s", on_real);
    }
}
