/* Reading and joining policies, from files and from flags. */
#include "common/memory.h"
#include "common/path.h"
#include "common/policy/policy.h"
#include "common/policy/shipped.h"
#include "tests/unit/support/sample.h"

#include <stdio.h>

#define assert_has(text, part) assert_contains(text, sample_json(part))

static bool print_policy(struct invocation *invocation, struct error *err)
{
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    if (!policy_add_invocation(&policy, invocation, err))
        return false;
    AUTO(buffer_free) struct buffer out = { 0 };
    policy_write(&policy, &(struct json_writer){ .out = &out }, NULL);
    return fputs(buffer_string(&out), stdout) >= 0;
}

/* Takes the flags of `run`, and prints the policy that they resolve to. */
static const struct command resolve = {
    .name = "resolve",
    .usage = "",
    .more_flags = policy_flag,
    .takes_command = true,
    .run = print_policy,
};

/* Also makes the test's folder the current one, and the home. */
static void write_file(const char *name, const char *text)
{
    test_file(name, span_of(sample_json(text)));
    ck_assert(chdir(test_path("")) == 0 && setenv("HOME", test_path(""), 1) == 0);
}

static const char *resolved(int status, const char *text)
{
    write_file("p.json", text);
    return sample_run(&resolve, status, "--policy", "p.json", NULL);
}

static void assert_has_path(const char *text, const char *before, const char *name)
{
    AUTO_FREE char *real = path_resolve_existing(test_path(name));
    AUTO_FREE char *part = string_format("%s'%s'", before, real);
    assert_has(text, part);
}

TEST(empty_policy_grants_nothing)
{
    const char *policy = resolved(0, "{}");
    assert_has(
        policy,
        "'tools':[],'listOnly':false,'resources':[],'prompts':[],'clientFeatures':[],'methods':[],"
        "'environmentKeys':[],'secretKeys':[],'maxElapsedMs':30000,'maxStartupMs':120000,"
        "'maxWaitMs':600000,'noWorkspace':false");
    assert_has(policy, "'read':[],'write':[],'hide':['.env',");
    assert_has(policy, "'hosts':[],'limits':{'memoryMiB':4096,'processes':512,'diskMiB':1024,");
}

TEST(each_defect_has_a_file_line_column_and_remedy)
{
    static const char *const examples[][3] = {
        { "'tools': [] 'read': []", "2:15: expected a comma", "Add the comma" },
        { "'tool': []", "2:3: unknown key 'tool'", "Did you mean 'tools'?" },
        { "'maxelapsedms': 1", "2:3: unknown key", "Did you mean 'maxElapsedMs'?" },
        { "'env': []", "2:3: unknown key", "Did you mean 'environmentKeys'?" },
        { "'zzz': 1", "2:3: unknown key", "Remove it" },
        { "'tools': 'a'", "2:12: 'tools' must be a list, not a string", "square brackets" },
        { "'tools': [1]", "2:13: each item of 'tools' must be a string", "double quotes" },
        { "'tools': ['a\\u0000b']", "2:13: each item of 'tools' holds a NUL", "Remove" },
        { "'tools': ['']", "2:13: tools cannot take an empty value", "Fill it in" },
        { "'tools': [{}]", "2:13: a tool rule has no name", "Add 'name'" },
        { "'tools': [{'name':'a','maxCall':1}]", "2:25: unknown key", "mean 'maxCalls'?" },
        { "'tools': [{'name':'a','maxCalls':-1}]", "2:36: maxCalls cannot be -1", "from 0" },
        { "'tools': [{'name':'a','pin':'x'}]", "2:31: a pin is", "policy pin" },
        { "'maxElapsedMs': '30s'", "2:19: 'maxElapsedMs' must be a number", "without quotes" },
        { "'maxElapsedMs': 0", "2:19: maxElapsedMs cannot be 0", "from 1 to" },
        { "'maxElapsedMs': 1.5", "2:19: maxElapsedMs cannot be 1.5", "whole number" },
        { "'maxElapsedMs': null", "2:19: 'maxElapsedMs' must be a number, not null", "such as" },
        { "'noWorkspace': 'yes'", "2:18: 'noWorkspace' must be true or false", "Write true" },
        { "'read': ['.', 'gone']", "2:17: cannot find the read path /", "Create it" },
        { "'workspace': 'p.json'", "2:16: the workspace /", "Name a folder" },
        { "'target': 'bin/gone'", "2:13: the target /", "A relative path starts at /" },
        { "'hosts': ['example.test']", "2:13: 'example.test' is not a host and port", ":443" },
        { "'limits': {'memory': 1}", "2:14: unknown limit", "Did you mean 'memoryMiB'?" },
        { "'clientFeatures': ['root']", "2:22: clientFeatures cannot be", "sampling, " },
        { "'environmentKeys': ['$A']", "2:23: '$A' is not the name", "NAME=VALUE" },
        { "'extends': 'gone.json'", "2:14: cannot read the policy", "Correct the path" },
        { "'extends': ['gone']", "2:15: no shipped policy", "filesystem" },
        { "'extends': 'p.json'", "2:14: 'extends' leads more than", "extends itself" },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        AUTO_FREE char *file = string_format("{\n  %s\n}", examples[i][0]);
        AUTO_FREE char *cause = string_format("p.json:%s", examples[i][1]);
        const char *said = resolved(EXIT_DEFECTS, file);
        assert_has(said, cause);
        assert_has(strchr(said, '\n'), examples[i][2]);
        ck_assert_msg(sample_count(said, "\n") == 2, "%s", said);
    }
}

TEST(all_defects_are_listed_each_in_its_own_file)
{
    write_file("sub/base.json", "{\n\n 'raed': []}");
    const char *said = resolved(EXIT_DEFECTS, "{'tools': 1,\n'extends': 'sub/base.json', 'x': 1}");
    assert_contains(said, "sub/base.json:3:2: unknown key");
    assert_contains(said, "bellglass: p.json:1:11: ");
    assert_contains(said, "bellglass: p.json:2:29: ");
}

TEST(lists_unite_and_the_nearest_single_value_wins)
{
    write_file("base.json",
               "{'tools':['a','b'],'maxElapsedMs':1,'maxStartupMs':1,'maxWaitMs':1,"
               "'limits':{'processes':1,'diskMiB':1}}");
    write_file("p.json",
               "{'tools':['b',{'name':'a','maxCalls':0}],'maxElapsedMs':2,'maxStartupMs':2e0,"
               "'limits':{'diskMiB':2},'extends':'base.json'}");
    const char *policy = sample_run(&resolve, 0, "--max-elapsed-ms=3", "--allow-tool", "c",
                                    "--limit", "memoryMiB=3", "--policy", "p.json", NULL);
    assert_has(policy, "'tools':['a','b',{'name':'a','maxCalls':0},'c']");
    assert_has(policy, "'maxElapsedMs':3,'maxStartupMs':2,'maxWaitMs':1");
    assert_has(policy, "'memoryMiB':3,'processes':1,'diskMiB':2");
}

TEST(arguments_never_outlive_their_target)
{
    write_file("base.json", "{'target':'old','targetArgs':['x','x']}");
    assert_has(resolved(0, "{'extends':'base.json'}"), "'target':'old','targetArgs':['x','x']");
    assert_has(resolved(0, "{'extends':'base.json','target':'new'}"), "'new','targetArgs':[]");
    assert_has(resolved(0, "{'extends':'base.json','targetArgs':['y']}"),
               "'old','targetArgs':['y']");
    assert_has(sample_run(&resolve, 0, "--policy=base.json", "--", "typed", "--read", NULL),
               "'target':'typed','targetArgs':['--read']");
}

TEST(paths_start_at_the_file_that_names_them)
{
    write_file("sub/server.js", "");
    write_file("sub/base.json",
               "{'target':'server.js','targetArgs':['server.js'],'read':['.'],"
               "'write':['~/link'],'state':'new/state'}");
    ck_assert_int_eq(symlink("sub/server.js", "link"), 0);
    const char *policy = resolved(0, "{'extends':'sub/base.json','workspace':'.'}");
    assert_has_path(policy, "'target':", "sub/server.js");
    assert_has(policy, "'targetArgs':['server.js']");
    assert_has_path(policy, "'read':[", "sub");
    assert_has_path(policy, "'write':[", "sub/server.js");
    assert_has_path(policy, "'state':", "sub/new/state");
    assert_has_path(policy, "'workspace':", "");
}

TEST(written_policy_holds_no_values_and_reads_back_the_same)
{
    write_file("p.json",
               "{'extends':'filesystem','environmentKeys':['A=value','B'],'secretKeys':['C=value'],"
               "'read':['.'],"
               "'hosts':['*.a.test:1'],'tools':[{'name':'t','maxElapsedMs':5}],'maxSessionMs':9}");
    const char *first = sample_run(&resolve, 0, "--policy=p.json", "--env", "B=value", NULL);
    assert_has(first, "'environmentKeys':['A','B','C'],'secretKeys':['C']");
    ck_assert_ptr_null(strstr(first, "value"));
    assert_span_is(span_of(resolved(0, first)), first);
}

TEST(every_shipped_policy_loads)
{
    size_t count = 0;
    for (; shipped_policies[count].name; count++)
        assert_has(sample_run(&resolve, 0, "--policy", shipped_policies[count].name, NULL),
                   "'tools':[");
    ck_assert_uint_gt(count, 0);
}

TEST(wrong_command_line_is_a_usage_error_with_a_remedy)
{
    static const char *const examples[][3] = {
        { "--allow-tools", "a", "Did you mean --allow-tool?" },
        { "--read", "--", "--read needs a value\n  Write --read PATH." },
        { "--no-workspace=1", "--", "takes no value" },
        { "--max-elapsed-ms", "-5", "--max-elapsed-ms: maxElapsedMs cannot be -5\n  Give a" },
        { "--limit", "processes", "processes cannot be empty" },
        { "node", "server.js", "Put -- before the command" },
        { "--\033[2J", "--", "no option --\\x1b[2J" },
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_contains(sample_run(&resolve, EXIT_USAGE, examples[i][0], examples[i][1], NULL),
                        examples[i][2]);
}
