/* Drafting an evaluation. In JSON, ' stands for ". */
#include "common/io.h"
#include "common/memory.h"
#include "replay/init/choose.h"
#include "replay/init/document.h"
#include "replay/oracle/evaluation.h"
#include "tests/unit/support/sample.h"

/* Not from commands.h: a weak reference takes nothing from an archive. */
extern const struct command init_command, score_command;

#define UUID "3f2b8c1e-9a47-4d60-b5e2-7c01d94a6f38"

static const struct json *parse(const char *text)
{
    static struct json_reader reader;
    return json_parse(&reader, span_of(sample_json(text)));
}

static const char *joined(const struct list *list)
{
    static struct buffer out;
    out.size = 0;
    for (size_t i = 0; i < list->count; i++)
        buffer_format(&out, "%s%s", i ? " " : "", list->items[i]);
    return buffer_string(&out);
}

TEST(the_prompt_takes_numbers_ranges_names_and_patterns)
{
    static const char *const cases[][2] = {
        { "3, 1\n", "put get_a" },
        { "2-3", "get_b put" },
        { "get_* get_a", "get_a get_b" },
        { "\n", "" },
        { "4", "the list has no 4" },
        { "3-2", "the list has no 3-2" },
        { "yes", "no tool matches \"yes\"" },
    };
    const struct json *tools = parse("[{'name':'get_a'},{'name':'get_b'},{'name':'put'}]");
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(list_free) struct list chosen = { 0 };
        struct error err;
        bool read = init_choose_typed(tools, span_of(cases[i][0]), &chosen, &err);
        ck_assert_str_eq(read ? joined(&chosen) : err.message, cases[i][1]);
    }
}

TEST(a_name_that_is_a_pattern_or_hides_text_is_not_plain)
{
    ck_assert(init_name_is_plain(span_of("größe.lesen")));
    ck_assert(!init_name_is_plain(span_of("*")) && !init_name_is_plain(span_of("a\nb")));
    ck_assert(!init_name_is_plain(span_of("")) && !init_name_is_plain((struct span){ "a\0b", 3 }));
}

TEST(a_plan_makes_things_before_it_reads_and_removes_them)
{
    const struct json *tools = parse("[{'name':'delete_file','inputSchema':{'required':['path']}},"
                                     "{'name':'read-file','inputSchema':{'required':['path']}},"
                                     "{'name':'read_file','inputSchema':{'type':'null'}},"
                                     "{'name':'write_file','inputSchema':{'required':['path']}},"
                                     "{'name':'mkdir','inputSchema':{'required':['dir']}},"
                                     "{'name':'not_chosen'}]");
    AUTO(init_plan_free) struct init_plan plan = { 0 };
    AUTO(list_free) struct list steps = { 0 };
    struct error err;
    ck_assert(init_choose_typed(tools, span_of("1-5"), &plan.tools, &err));
    init_plan_from_schemas(&plan, tools, (struct init_places){ 0 });
    for (size_t i = 0; i < plan.count; i++)
        list_take(&steps, string_format("%s%s", plan.steps[i].id, plan.steps[i].arguments));
    ck_assert_str_eq(joined(&steps),
                     sample_json("mkdir{'dir':'created-1'} "
                                 "write-file{'path':'created-1/created-2.txt'} "
                                 "read-file{'path':'created-1/created-2.txt'} "
                                 "delete-file{'path':'created-1/created-2.txt'}"));
    assert_contains(joined(&plan.left_out), "read_file has no step: found no arguments");
}

TEST(an_entry_has_relative_paths_the_chosen_tools_and_no_secret)
{
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    test_file("project/server", span_of(""));
    test_file("home/notes", span_of(""));
    setenv("HOME", test_path("home"), 1);
    const char *root = test_path("project");
    AUTO_FREE char *text = string_format(
        "{'target':'server','targetArgs':['--data=%s/d','%s'],'read':['server','~/notes'],"
        "'tools':['other',{'name':'g*','maxCalls':2}],'hide':['./server','*.db'],"
        "'environmentKeys':['A=1','API_KEY=x','DB=p://u:x@h.test'],'secretKeys':['B=x'],"
        "'limits':{'processes':9}}",
        root, root);
    ck_assert(config_parse(&config, "p", span_of(sample_json(text)), &defects));
    policy_add_object(&policy, &config, config.root, root);
    AUTO(list_free) struct list tools = { 0 };
    list_add(&tools, "get");
    list_add(&tools, "put");
    AUTO(buffer_free) struct buffer out = { 0 };
    init_entry_write(&(struct init_entry){ &policy, root, root, &tools },
                     &(struct json_writer){ .out = &out });
    ck_assert_str_eq(buffer_string(&out),
                     sample_json("{'target':'./server','targetArgs':['--data=d','.'],"
                                 "'tools':[{'name':'get','maxCalls':2},'put'],"
                                 "'environmentKeys':['A=1','API_KEY','DB','B'],'secretKeys':['B'],"
                                 "'read':['server','~/notes'],'hide':['./server','*.db'],"
                                 "'limits':{'processes':9}}"));
}

TEST(server_text_cannot_leave_its_comment)
{
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    AUTO(init_plan_free) struct init_plan plan = { 0 };
    init_plan_add(&plan, "t", span_of("{\"a\":\"\xE2\x80\x8B\"}"),
                  parse("{'description':'a\\n1,\\r2,\\u20283, */ \\u001b[2J'}"));
    list_add(&plan.left_out, "b\n4,");
    struct init_document document = {
        { &policy, "/p", "/p", &plan.tools }, "/p/e/f", &plan, &plan.left_out
    };
    AUTO(buffer_free) struct buffer out = { 0 };
    init_write_evaluation(&document, &out);
    for (size_t i = 0; i < out.size; i++)
        ck_assert(out.data[i] == '\n' || (out.data[i] >= ' ' && out.data[i] <= '~'));

    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    struct error err;
    ck_assert(evaluation_parse(&evaluation, "e", buffer_span(&out), &defects, &err));
    ck_assert_uint_eq(evaluation.steps.count, 1);
    ck_assert(json_text_is(json_member(evaluation.config.root, "root"), "../.."));
}

static void exchange(struct trace_writer *trace, const char *tool, const char *arguments,
                     const char *body)
{
    AUTO_FREE char *answer = string_format("'result':{'content':[],'structuredContent':%s}", body);
    sample_reply(trace, sample_call(trace, tool, arguments), answer);
}

/* One session with a notes server. All but `text` would differ in the next. */
static const char *record(const char *name, const char *id, const char *time, int load,
                          const char *text)
{
    struct trace_writer *trace =
        sample_start(name, "'command':['/old/bin/notes','/old/data'],'cwd':'/old'");
    AUTO_FREE char *made = string_format("{'note':'%s','at':'%s','rowId':%d}", id, time, load);
    AUTO_FREE char *asked = string_format("{'note':'%s'}", id);
    exchange(trace, "create", "{'text':'hello'}", made);
    for (int i = 0; i < 2; i++) {
        AUTO_FREE char *note =
            string_format("{'text':'%s','link':'see %s','load':%d}", text, id, load + i);
        exchange(trace, "get", asked, note);
    }
    sample_close(trace);
    return test_path(name);
}

TEST(a_draft_from_a_trace_captures_ids_and_fits_another_session)
{
    const char *first = record("a", UUID, "2026-01-02T03:04:05Z", 1, "hello");
    test_file("project/bin/notes", span_of(""));
    ck_assert_int_eq(chdir(test_path("project")), 0);
    assert_contains(sample_run(&init_command, 0, "e", "--from", first, NULL),
                    "3 steps and 3 oracles");

    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err;
    ck_assert(io_read_file("e/evaluation.json", MIB, &text, &err));
    assert_contains(buffer_string(&text),
                    "\"captured\": \"/interactions/create/response-body/note\"");
    assert_contains(buffer_string(&text), "\"target\": \"bin/notes\", \"targetArgs\": [\"data\"]");

    const char *id = "0a1b2c3d-0000-4000-8000-123456789abc";
    const char *second = record("b", id, "2027-11-12T13:14:15Z", 70, "hello");
    const char *broken = record("c", id, "2027-11-12T13:14:15Z", 70, "other");
    assert_contains(sample_run(&score_command, 0, second, "--evaluation", "e", NULL), "3 passed");
    assert_contains(sample_run(&score_command, 1, broken, "--evaluation", "e", NULL), "2 failed");
}
