/* The limits on flags, and on what commands draft and read, at each figure and with one `more`. */
#include "common/memory.h"
#include "common/trace/ledger.h"
#include "common/workers.h"
#include "replay/archive/inventory.h"
#include "replay/audit/inputs.h"
#include "replay/init/plan.h"
#include "replay/learn/lesson.h"
#include "replay/score/scoring.h"
#include "replay/select/arguments.h"
#include "tests/unit/support/choosing.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/provider.h"
#include "tests/unit/support/repeat.h"

#define LABELS_4(key) key "a=v", key "b=v", key "c=v", key "d=v"
#define LABELS_16(key) LABELS_4(key "a"), LABELS_4(key "b"), LABELS_4(key "c"), LABELS_4(key "d")
#define LABELS_64(key)                                                                             \
    LABELS_16(key "a"), LABELS_16(key "b"), LABELS_16(key "c"), LABELS_16(key "d")
#define CHAT "'messages':[{'role':'user','content':'c'}]"

TEST(score_and_import_take_sixty_four_labels)
{
    const char *chats = test_file("chats", span_of(sample_json("{" CHAT "}")));
    const char *made = test_path("made");
    for (size_t more = 0; more <= 1; more++) {
        const char *extra = more ? "--label=extra=v" : NULL;
        int status = more ? EXIT_USAGE : EXIT_DONE;
        const char *said = sample_run(&import_command, status, chats, "-o", made,
                                      LABELS_64("--label="), extra, NULL);
        ck_assert_uint_eq(sample_count(said, "64 at most"), more);
        said =
            sample_run(&score_command, status, made, "--json", LABELS_64("--label="), extra, NULL);
        assert_contains(said, more ? "at most 64 times" : "\"ddd\":\"v\"");
    }
}

/* The flag that is read after --jobs is wrong, so that nothing runs once --jobs has been taken. */
TEST(eval_and_lift_take_jobs_up_to_their_bound)
{
    const char *file = marking_write(
        "{'registry':[{'target':'sh','tools':['*']}],'plan':[{'stepId':'s','tool':'t'}],"
        "'harness':{'command':['sh','{prompt}','{mcpConfig}']},"
        "'tasks':[{'id':'t','prompt':'p','checks':[{'file':'a','matches':'b'}]}]}");
    for (size_t i = 0; i < 4; i++) {
        const char *next = i < 2 ? "--trials" : "--runs";
        const char *said =
            sample_run(i < 2 ? &eval_command : &lift_command, EXIT_USAGE, file, "--trust",
                       i % 2 ? "--jobs=257" : "--jobs=256", next, "0", NULL);
        assert_contains(said, i % 2 ? "from 1 to 256" : "from 1 to 1000");
    }
}

TEST(select_takes_repeats_and_calls_up_to_their_bounds)
{
    struct provider provider;
    provider_start(
        &provider,
        (const char *const[]){ "200\n\n{\"choices\":[{\"message\":{\"content\":\"no\"}}]}", NULL });
    choosing_start();
    choosing_add_cases("c", 1, "{'tool':null}", NULL);
    AUTO_FREE char *model = string_format("--model=m=openai:mock@%s", provider.url);
    static const char *const flags[][3] = {
        { "--repeats=101", "--max-calls=10000000", "from 1 to 100" },
        { "--repeats=100", "--max-calls=10000001", "from 1 to 10000000" },
        { "--repeats=100", "--max-calls=10000000", "\"answers\":100" },
    };
    for (size_t i = 0; i < COUNT(flags); i++)
        assert_contains(sample_run(&select_command, i < 2 ? EXIT_USAGE : EXIT_DONE, "--cases",
                                   CASES, "--outputs", OUTPUTS, "--tools", TOOLS, model, "--json",
                                   flags[i][0], flags[i][1], NULL),
                        flags[i][2]);
    provider_stop(&provider);
}

TEST(workers_and_mutants_are_held_to_their_bounds)
{
    static const struct flag flag = { .name = "max-mutants" };
    for (size_t more = 0; more <= 1; more++) {
        setenv(WORKERS_VARIABLE, more ? "33" : "32", 1);
        ck_assert_uint_eq(workers_count(), 32);

        struct invocation invocation = {
            .flags = &(struct given_flag){ &flag, more ? "1000001" : "1000000" }, .flag_count = 1
        };
        AUTO(scoring_free) struct scoring scoring;
        struct error err;
        ck_assert(scoring_start(&scoring, &(struct evaluation){ 0 }, &invocation, &err));
        ck_assert_uint_eq(scoring.max_mutants, 1000000);
    }
}

TEST(parameters_are_known_up_to_a_count_of_subschemas)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(parameters_free) struct parameters parameters;
        parameters_read(&parameters, parsed(repeat("{'allOf':[<{},>]}", 1000 - 1 + more)));
        ck_assert(parameters.known == !more);
        ck_assert(parameters_allow(&parameters, span_of("undeclared")) == more);
    }
}

TEST(case_key_past_its_size_ends_in_its_digest)
{
    for (size_t more = 0; more <= 1; more++) {
        const char *chats =
            test_file("chats", span_of(repeat("{'case':'<k>'," CHAT "}", 256 + more)));
        const char *made = test_path(more ? "past" : "at");
        const char *key = repeat("<k>", 256 + more);
        struct digest digest = digest_of(span_of(key));
        sample_run(&import_command, EXIT_DONE, chats, "-o", made, NULL);
        const char *said =
            sample_run(&list_command, EXIT_DONE, "--json", "--trace-dir", made, NULL);
        ck_assert_uint_eq(sample_count(said, key), !more);
        ck_assert_uint_eq(sample_count(said, digest_format(&digest).hex), more);
    }
}

/* Leaves only the first entry, with spaces in it and with the hash that it then needs. */
static void pad_ledger(struct span line, size_t size)
{
    struct span covered;
    struct digest old;
    ck_assert(ledger_split_line(line, &covered, &old));
    AUTO_FREE char *text =
        string_format("%*s%.*s\n", (int)(size - line.size), "", (int)line.size, line.data);
    struct digest hash =
        digest_chain(&(struct digest){ 0 }, (struct span){ text, size - line.size + covered.size });
    memcpy(strstr(text, digest_format(&old).hex), digest_format(&hash).hex, 2 * sizeof(hash));
    test_file("f/" LEDGER_NAME, span_of(text));
}

TEST(ledger_entry_holds_up_to_its_size)
{
    folder_add("t");
    struct span line, rest = folder_bytes(FOLDER_LEDGER);
    ck_assert(span_split(&rest, '\n', &line));
    for (size_t more = 0; more <= 1; more++) {
        AUTO(inventory_free) struct inventory inventory;
        pad_ledger(line, 4 * KIB + more);
        inventory_read(&inventory, FOLDER);
        ck_assert_int_eq(inventory.state, more ? INVENTORY_INVALID : INVENTORY_INTACT);
        ck_assert_uint_eq(sample_count(inventory.problem.message, "line 1: it is no entry"), more);
    }
}

TEST(learn_says_when_it_leaves_grants_out)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(lesson_free) struct lesson lesson = { 0 };
        struct error err;
        const char *name = more ? "past" : "at";
        sample_close(
            sample_start(name, repeat("'policy':{'read':[<'/#/granted',>]}", 1000 + more)));
        ck_assert(lesson_add_trace(&lesson, test_path(name), &err));
        ck_assert_uint_eq(lesson.needs.read.count, 1000);
        const char *last = lesson.doubts.items[lesson.doubts.count - 1];
        ck_assert_uint_eq(sample_count(last, "first 1000 are left out"), more);
    }
}

TEST(init_drafts_two_hundred_steps_and_names_the_rest)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(init_plan_free) struct init_plan plan = { 0 };
        while (plan.tools.count < 200 + more)
            list_take(&plan.tools, string_format("t%zu", plan.tools.count));
        init_plan_from_schemas(&plan,
                               parsed(repeat("[<{'name':'t#','inputSchema':{}},>]", 200 + more)),
                               (struct init_places){ 0 });
        ck_assert_uint_eq(plan.count, 200);
        ck_assert_uint_eq(plan.left_out.count, more);
        if (more)
            ck_assert_str_eq(plan.left_out.items[0], "t200 has no step: the plan is full");
    }
}

TEST(audit_probes_twelve_strings_and_arguments_of_a_tool)
{
    AUTO(ground_free)
    struct ground ground = { .workspace = { string_copy("/work"), string_copy("a.md"), false } };
    struct supply supply = { &ground, &(struct list){ 0 }, .has_real_grants = false };
    for (size_t more = 0; more <= 1; more++) {
        AUTO(inputs_free) struct inputs inputs;
        inputs_start(
            &inputs, &supply,
            parsed(repeat("{'name':'t','inputSchema':{'properties':{<'p#':{'type':'string'},>}}}",
                          12 + more)));
        ck_assert_uint_eq(inputs.strings.count, 12);
        ck_assert_uint_eq(inputs_probe_count(&inputs, PROBE_KIND_TYPE), 12);
    }
}
