/* Choosing traces by their headers, and calls as CSV. */
#include "common/memory.h"
#include "common/path.h"
#include "replay/show/csv.h"
#include "replay/store/selection.h"
#include "tests/unit/support/sample.h"

#include <stdio.h>

TEST(server_is_named_by_the_best_that_the_header_has)
{
    static const char *const examples[][2] = {
        { "{'labels':{'server':'files'},'policy':{'interfaceId':'id'}}", "files" },
        { "{'policy':{'interfaceId':'id'},'package':{'name':'pkg'}}", "id" },
        { "{'package':{'name':'pkg'},'command':['npx']}", "pkg" },
        { "{'target':{'path':'/a/node_modules/@org/files/dist/index.js'}}", "@org/files" },
        { "{'command':['python3','-m','mcp_git'],'target':{'path':'/bin/python3'}}", "mcp_git" },
        { "{'command':['node','s.js'],'target':{'path':'/a/s.js'}}", "s.js" },
        { "{'labels':{'server':'a\\u0000b'}}", "a?b" },
        { "{'labels':7,'command':{}}", "" },
    };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    for (size_t i = 0; i < COUNT(examples); i++) {
        AUTO_FREE char *name =
            origin_server_name(json_parse(&reader, span_of(sample_json(examples[i][0]))));
        ck_assert_str_eq(name, examples[i][1]);
    }
}

static bool print_selected(struct invocation *invocation, struct error *err)
{
    AUTO(selection_free) struct selection selection = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    for (const char *name = "abx"; *name; name++)
        list_add(&paths, test_path((char[]){ *name, '\0' }));
    if (!selection_read(&selection, invocation, err))
        return false;
    selection_filter(&selection, &paths);
    for (size_t i = 0; i < paths.count; i++)
        fputs(path_name(paths.items[i]), stdout);
    return true;
}

static const struct flag flags[] = { FLAGS_SELECTION, { 0 } };
static const struct command selecting = { .name = "t", .flags = flags, .run = print_selected };

TEST(traces_are_selected_and_an_unreadable_one_stays)
{
    static const char *const examples[][3] = {
        { "--server=files", "--user=*", "ax" },
        { "--server=pk*", "--server=id", "abx" },
        { "--user=bob", "--tool=*", "bx" },
        { "--label=team=red", "--label=team=blue", "abx" },
        { "--label=team=*", "--label=server=*", "ax" },
        { "--tool=read", "--since=2100-01-01", "x" },
        { "--tool=write", "--on=2100-01-05 utc", "bx" },
        { "--on=2099-06", "--user=*", "bx" },
        { "--until=2000-01-01", "--user=*", "x" },
    };
    struct trace_writer *trace = sample_start(
        "a", "'user':'ann','labels':{'server':'files','team':'red'},'package':{'name':'pkg'}");
    sample_call(trace, "read", "{}");
    sample_close(trace);
    trace = sample_start("b", "'user':'bob','labels':{'team':'blue'},'command':['id']");
    sample_call(trace, "read", "{}");
    sample_add(trace, "clock", "'time':'2100-01-05T12:00:00.000Z'");
    sample_call(trace, "write", "{}");
    sample_close(trace);
    test_file("x", span_of("junk"));

    for (size_t i = 0; i < COUNT(examples); i++)
        ck_assert_str_eq(sample_run(&selecting, 0, examples[i][0], examples[i][1], NULL),
                         examples[i][2]);
    assert_contains(sample_run(&selecting, 64, "--since=1d", "--until=2d", NULL), "no time lies");
    assert_contains(sample_run(&selecting, 64, "--on=3d", NULL), "is an instant");
    assert_contains(sample_run(&selecting, 64, "--label=team", NULL), "KEY=VALUE");
}

TEST(no_cell_is_a_formula_or_breaks_its_row)
{
    static const char *const examples[][2] = {
        { "plain", "plain" },
        { "a,\"b\"", "\"a,\"\"b\"\"\"" },
        { "=1+1", "'=1+1" },
        { "-1", "'-1" },
        { " @SUM(A1)", "\"' @SUM(A1)\"" },
        { "\uFF1D1", "'\uFF1D1" },
        { "a;=1;b;\"+1", "\"a;'=1;b;'\"\"+1\"" },
        { "\t=1\r\n\033", "\\t=1\\x0d\\n\\x1b" },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        AUTO(buffer_free) struct buffer out = { 0 };
        csv_put_string(&(struct csv_writer){ .out = &out }, examples[i][0]);
        assert_span_is(buffer_span(&out), examples[i][1]);
    }
}

TEST(cell_is_cut_where_a_spreadsheet_would_refuse_it)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    AUTO_FREE char *text = string_format("%40000s", "");
    csv_put_string(&(struct csv_writer){ .out = &out }, text);
    ck_assert(out.size < 32767 && span_ends_with(buffer_span(&out), " …\""));
}
