/* The bounds on what people write, each tried at its figure in docs/limits.md and one past it. */
#include "common/io.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "common/policy/policy.h"
#include "common/sign/key.h"
#include "replay/command/commands.h"
#include "replay/track/history.h"
#include "tests/unit/support/repeat.h"
#include "tests/unit/support/sample.h"

#define REGISTRY "'registry':[{'target':'sh','tools':['*']}]"
#define STUDY REGISTRY ",'harness':{'command':['sh','{prompt}','{mcpConfig}']}"
#define CHECK "{'file':'a','matches':'b'}"
#define TASK "'tasks':[{'id':'t','prompt':'p','checks':[" CHECK "]}]"
#define JUDGE "'judge':{'command':['true']}"
#define CASE "{'id':0,'prompt':'p','expect':{'tool':null}}"
#define OUTPUT "{'id':0,'model':'m','calls':[]}"

/* A command, and the one file of its input that a test varies. */
struct reader {
    const char *file;
    const struct command *command;
    const char *words[5];
};

static const struct reader policy = { "p.json", &policy_command, { "check", "p.json" } };
static const struct reader evaluation = { "evaluation.json", &check_command, { "--trust" } };
static const struct reader cases = { "c", &select_command, { "--cases=c", "--outputs=o" } };
static const struct reader outputs = { "o", &select_command, { "--cases=c", "--outputs=o" } };
static const struct reader client = { "mcp.json", &unwrap_command, { "mcp.json" } };
static const struct reader chats = { "chats", &import_command, { "chats", "-o", "made" } };
static const struct reader history = { "h", &drift_command, { "--history=h" } };

static void enter_folder(void)
{
    test_file("c", span_of(sample_json(CASE)));
    test_file("o", span_of(sample_json(OUTPUT)));
    ck_assert(chdir(test_path("")) == 0 && setenv("HOME", test_path("home"), 1) == 0);
}

static const char *run(const struct reader *reader, int status)
{
    const char *const *words = reader->words;
    return sample_run(reader->command, status, words[0], words[1], words[2], words[3], NULL);
}

static void write_repeated(const char *name, const char *model, size_t count)
{
    test_file(name, span_of(repeat(model, count)));
}

struct bound {
    const struct reader *reader;
    size_t most;
    const char *model;
    const char *refusal;
};

static void assert_bounds(const struct bound *bounds, size_t count)
{
    enter_folder();
    for (const struct bound *bound = bounds; bound < bounds + count; bound++) {
        write_repeated(bound->reader->file, bound->model, bound->most);
        run(bound->reader, EXIT_DONE);
        write_repeated(bound->reader->file, bound->model, bound->most + 1);
        assert_contains(run(bound->reader, EXIT_DEFECTS), bound->refusal);
        enter_folder();
    }
}

TEST(policy_holds_up_to_each_bound)
{
    static const struct bound bounds[] = {
        { &policy, 4096, "{'prompts':[<'p#',>]}", "more than 4096 items" },
        { &policy, 256, "{'extends':[<'./empty',>]}", "more than 256 policies" },
        { &policy, 16, "{'extends':[<'./full',>]}", "more than 65536 items" },
        { &policy, 4096, "{'tools':[{'name':'t','arguments':{'pattern':'<a>'}}]}", "4096 bytes" },
    };
    test_file("empty", span_of("{}"));
    write_repeated("full", "{'prompts':[<'p#',>]}", 4096);
    assert_bounds(bounds, COUNT(bounds));
}

TEST(extends_goes_down_to_its_bound)
{
    enter_folder();
    for (int link = 0; link < 16; link++) {
        AUTO_FREE char *name = string_format("%d.json", link);
        AUTO_FREE char *text = string_format("{\"extends\":\"%d.json\"}", link - 1);
        test_file(name, span_of(link > 0 ? text : "{}"));
    }
    test_file("p.json", span_of("{\"extends\":\"14.json\"}"));
    run(&policy, EXIT_DONE);
    test_file("p.json", span_of("{\"extends\":\"15.json\"}"));
    assert_contains(run(&policy, EXIT_DEFECTS), "more than 16 deep");
}

TEST(extends_stops_at_the_first_file_past_its_bytes)
{
    enter_folder();
    write_repeated("large", "{'$schema':'<0123456789abcdef>'}", MIB / 16);
    write_repeated("p.json", "{'extends':[<\n'./large',>]}", 40);
    const char *said = run(&policy, EXIT_DEFECTS);
    assert_contains(said, "p.json:34:1: \"extends\" leads to more than 32 MiB");
    ck_assert_uint_eq(sample_count(said, "p.json:"), 1);
}

TEST(evaluation_holds_up_to_each_bound)
{
    static const struct bound bounds[] = {
        { &evaluation, 64, "{'registry':[<{'interfaceId':'s#','target':'sh'},>]}", "64 entries" },
        { &evaluation, 10000, "{'mutate':[<'!x',>]}", "more than 10000 items" },
        { &evaluation, 64,
          "{" JUDGE ",'oracles':[{'id':'o','tool':'*','at':'/response-text',"
          "'grounded':[<'s',>]}]}",
          "64" },
        { &evaluation, 10000,
          "{" JUDGE ",'calibration':{'examples':[<{'answer':'a','rubric':'r','label':1},>]}}",
          "more than 10000 examples" },
    };
    assert_bounds(bounds, COUNT(bounds));
}

TEST(study_holds_up_to_each_bound)
{
    static const struct bound bounds[] = {
        { &evaluation, 1000,
          "{" STUDY ",'tasks':[<{'id':'t#','prompt':'p','checks':[" CHECK "]},>]}",
          "from 1 to 1000" },
        { &evaluation, 200, "{" STUDY ",'tasks':[{'id':'t','prompt':'p','checks':[<" CHECK ",>]}]}",
          "from 1 to 200" },
        { &evaluation, 100000,
          "{" STUDY ",'tasks':[{'id':'t','prompt':'<p>','checks':[" CHECK "]}]}",
          "more than 100000 bytes" },
        { &evaluation, 16,
          "{'registry':[{'interfaceId':'s','target':'sh'}],"
          "'harness':{'command':['sh','{prompt}','{mcpConfig}']}," TASK
          ",'variants':[<{'id':'v#','servers':['s']},>]}",
          "from 1 to 16" },
        { &evaluation, 1000 - 2,
          "{" REGISTRY "," TASK ",'harness':{'command':[<'sh',>'{prompt}','{mcpConfig}']}}",
          "more than 1000 words" },
        { &evaluation, 64,
          "{'registry':[{'interfaceId':'<s>','target':'sh'}],"
          "'harness':{'command':['sh','{prompt}','{mcpConfig}']}," TASK "}",
          "at most 64" },
    };
    assert_bounds(bounds, COUNT(bounds));
}

TEST(other_files_hold_up_to_each_bound)
{
    static const struct bound bounds[] = {
        { &cases, 1000, "{'id':0,'prompt':'p','expect':{'tool':'t','arguments':{<'a#':1,>}}}",
          "more than 1000 arguments" },
        { &outputs, 64, "<{'id':0,'model':'m#','calls':[]}\n>", "more than 64 models" },
        { &client, 2000, "{'servers':{<'s#':{'command':'sh'},>}}", "more than 2000 servers" },
        { &chats, 90 - 1, "[{'role':'user','content':'c','a':<[><]>}]", "more than 90 levels" },
    };
    assert_bounds(bounds, COUNT(bounds));
}

TEST(number_holds_up_to_its_bound)
{
    static const struct {
        const char *key;
        int most;
        const char *end;
    } numbers[] = {
        { "{'trials'", 1000, "}" },
        { "{'maxMutants'", 10000, "}" },
        { "{'judge':{'command':['true'],'concurrency'", 32, "}}" },
    };
    enter_folder();
    for (size_t i = 0; i < 2 * COUNT(numbers); i++) {
        int more = (int)(i % 2);
        AUTO_FREE char *text = string_format("%s:%d%s", numbers[i / 2].key,
                                             numbers[i / 2].most + more, numbers[i / 2].end);
        test_file(evaluation.file, span_of(sample_json(text)));
        run(&evaluation, more ? EXIT_DEFECTS : EXIT_DONE);
    }
}

TEST(flag_holds_up_to_its_bound)
{
    enter_folder();
    test_file("h", span_of(""));
    sample_run(&drift_command, EXIT_DONE, "--history=h", "--last=1000", NULL);
    assert_contains(sample_run(&drift_command, EXIT_USAGE, "--history=h", "--last=1001", NULL),
                    "from 1 to 1000");
}

TEST(key_file_holds_up_to_its_size)
{
    struct public_key key;
    struct error err;
    enter_folder();
    sample_run(&keygen_command, EXIT_DONE, "k.key", NULL);
    ck_assert(truncate("k.pub", 16 * KIB) == 0 && public_key_load(&key, "k.pub", &err));
    ck_assert(truncate("k.pub", 16 * KIB + 1) == 0 && !public_key_load(&key, "k.pub", &err));
    assert_contains(err.message, "File too large");
}

TEST(entry_past_a_bound_is_not_wrapped)
{
    static const struct reader wrap = { "mcp.json", &wrap_command, { "--dry-run", "mcp.json" } };
    static const struct bound bounds[] = {
        { &wrap, 128 * KIB - 1, "{'servers':{'s':{'command':'sh','args':['<a>']}}}",
          "can be given" },
        { &wrap, 4096 - 1, "{'servers':{'s':{'command':'sh','args':[<'a',>]}}}",
          "over 4096 arguments" },
    };
    enter_folder();
    for (const struct bound *bound = bounds; bound < bounds + COUNT(bounds); bound++) {
        write_repeated(wrap.file, bound->model, bound->most);
        run(&wrap, EXIT_DONE);
        write_repeated(wrap.file, bound->model, bound->most + 1);
        assert_contains(run(&wrap, EXIT_GATE_FAILED), bound->refusal);
    }
    AUTO_FREE char *entry =
        string_format("{'servers':{'s':{'command':'sh','envFile':'%s'}}}", test_path("env"));
    test_file(wrap.file, span_of(sample_json(entry)));
    write_repeated("env", "<\n>", MIB);
    run(&wrap, EXIT_DONE);
    write_repeated("env", "<\n>", MIB + 1);
    assert_contains(run(&wrap, EXIT_GATE_FAILED), "at most 1048576 bytes");
}

TEST(project_past_a_size_is_refused_unread)
{
    enter_folder();
    write_repeated(evaluation.file, "{'mutants':[{'id':'m','file':'c','find':'id','replace':''}]}",
                   0);
    ck_assert_int_eq(truncate("c", 64 * (off_t)MIB + 1), 0);
    assert_contains(run(&evaluation, EXIT_DEFECTS), "at most 67108864 bytes");

    write_repeated(evaluation.file, "{" REGISTRY ",'plan':[{'stepId':'s','tool':'t'}]}", 0);
    ck_assert_int_eq(truncate("c", 32768 * (off_t)MIB + 1), 0);
    assert_contains(sample_run(&eval_command, EXIT_USAGE, "--trust", NULL), "files or 32 GiB");
}

TEST(first_case_past_the_bound_is_refused)
{
    enter_folder();
    write_repeated("c", "<{'id':#,'prompt':'p','expect':{'tool':null}}\n>", 100001);
    assert_contains(run(&cases, EXIT_DEFECTS), "c:100001:1: the file has more than 100000 cases");
}

TEST(file_is_read_up_to_its_limit)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err;
    const char *path = test_file("f", span_of("12345"));
    ck_assert(!io_read_file(path, 4, &text, &err) && err.number == EFBIG && text.size == 0);
    ck_assert(io_read_file(path, 5, &text, &err) && text.size == 5);
    ck_assert(!io_read_file("/dev/zero", 5, &text, &err) && err.number == EFBIG);
}

TEST(file_past_its_size_is_refused_with_the_figure)
{
    static const struct {
        const struct reader *reader;
        size_t mib;
        int status;
    } sizes[] = {
        { &policy, 16, EXIT_DEFECTS },   { &evaluation, 16, EXIT_DEFECTS },
        { &cases, 128, EXIT_DEFECTS },   { &outputs, 128, EXIT_DEFECTS },
        { &client, 256, EXIT_HOST },     { &chats, 1024, EXIT_DEFECTS },
        { &history, 256, EXIT_INVALID },
    };
    for (size_t i = 0; i < COUNT(sizes); i++) {
        enter_folder();
        size_t most = sizes[i].mib * MIB;
        AUTO_FREE char *refusal = string_format("may have at most %zu bytes", most);
        ck_assert_int_eq(truncate(test_file(sizes[i].reader->file, span_of("")), (off_t)most + 1),
                         0);
        const char *said = run(sizes[i].reader, sizes[i].status);
        assert_contains(said, refusal);
        if (sizes[i].reader == &policy)
            assert_contains(said, "make a smaller one");
    }
}

TEST(patterns_of_one_file_share_a_bound)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    AUTO(policy_free) struct policy own;
    const char *text = sample_json("{'tools':[{'name':'t','arguments':{'pattern':'a'}}]}");
    ck_assert(config_parse(&config, "f", span_of(text), &defects));
    policy_init(&own);

    config.pattern_bytes = PATTERN_BYTES_MAX;
    policy_add_object(&own, &config, config.root, "/");
    ck_assert_uint_eq(defects.count, 0);
    ck_assert_ptr_null(config_pattern(&config, config.root, span_of("a")));

    config.pattern_bytes = PATTERN_BYTES_MAX;
    AUTO(pattern_free) struct pattern *last = config_pattern(&config, config.root, span_of("a"));
    ck_assert_ptr_nonnull(last);
    policy_add_object(&own, &config, config.root, "/");
    ck_assert_uint_eq(defects.count, 2);
    for (size_t i = 0; i < defects.count; i++)
        assert_contains(defects.items[i].message, "compile to more than 256 MiB");
}

TEST(history_in_utf16_is_not_added_to)
{
    struct error err;
    const char *path = test_file("h", (struct span){ "\xFF\xFE\n\0", 4 });
    ck_assert(!history_append(NULL, path, true, &err));
    assert_contains(err.message, "which is UTF-16");
}
