/* What a rerun takes from a recording, and what it counts as a difference. */
#include "common/io.h"
#include "replay/rerun/diff.h"
#include "replay/rerun/terms.h"
#include "tests/unit/support/sample.h"

#define assert_has(text, part) assert_contains(text, sample_json(part))

static const struct json *parse(struct json_reader *reader, const char *sketch)
{
    const struct json *value = json_parse(reader, span_of(sample_json(sketch)));
    ck_assert_ptr_nonnull(value);
    return value;
}

TEST(only_tools_and_bounds_are_taken_from_a_header)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *header =
        parse(&reader,
              "{'policy':{'extends':'browser','target':'sh','read':['/'],'write':['/'],"
              "'hosts':['a.test:1'],'environmentKeys':['A'],'limits':{'diskMiB':9},'maxWaitMs':5,"
              "'tools':['a',{'name':'b','pin':'x','maxCalls':2,'read':['/']}]}}");
    struct error err;
    ck_assert(terms_save(header, test_path("rules.json"), &err));
    AUTO(buffer_free) struct buffer text = { 0 };
    ck_assert(io_read_file(test_path("rules.json"), MIB, &text, &err));
    assert_span_is(buffer_span(&text),
                   sample_json("{'maxWaitMs':5,'tools':['a',{'name':'b','maxCalls':2}]}\n"));

    header = parse(&reader, "{'policy':{'maxWaitMs':{'read':['/']}}}");
    ck_assert(!terms_save(header, test_path("bad.json"), &err));
    ck_assert_int_eq(err.kind, ERROR_INVALID);
}

TEST(left_out_flags_are_safe_to_show_and_to_paste)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(list_free) struct list flags = { 0 };
    AUTO(policy_free) struct policy own;
    policy_init(&own);
    terms_list_left_out(parse(&reader,
                              "{'policy':{'read':['/a; b','\\u001b',7],'environmentKeys':['K'],"
                              "'secretKeys':['K'],'decoys':true,'hide':['.env']}}"),
                        &own, &flags);
    ck_assert_uint_eq(flags.count, 4);
    ck_assert_str_eq(flags.items[0], "--secret K");
    ck_assert_str_eq(flags.items[1], "--read '/a; b'");
    ck_assert_ptr_null(strchr(flags.items[2], '\033'));
    ck_assert_str_eq(flags.items[3], "--decoys");
}

static struct diff diff_of(const char *before, const char *after)
{
    static const struct list nothing;
    AUTO(json_reader_free) struct json_reader old = { 0 };
    AUTO(json_reader_free) struct json_reader new = { 0 };
    struct diff diff = { .ignored = &nothing };
    struct side left = { OUTCOME_OK, parse(&old, before) };
    struct side right = { OUTCOME_OK, parse(&new, after) };
    if (json_member(left.facts, "effects"))
        diff_effects(&diff, left.facts, right.facts);
    else
        diff_answers(&diff, left, right);
    return diff;
}

TEST(the_era_and_the_spelling_of_an_answer_are_no_difference)
{
    AUTO(diff_free)
    struct diff diff =
        diff_of("{'reply':{'id':1,'result':{'a':1,'b':'{\\'x\\': 1}'}}}",
                "{'reply':{'id':2,'result':{'b':'{\\'x\\':1.0}','a':1.0,'resultType':'complete',"
                "'_meta':{'io.modelcontextprotocol/serverInfo':{}}}}}");
    ck_assert_uint_eq(diff.count + diff.unchecked.count, 0);
}

TEST(added_and_removed_parts_are_named_by_escaped_pointers)
{
    AUTO(diff_free)
    struct diff diff = diff_of("{'reply':{'result':{'a/b':null,'c':[1]}}}",
                               "{'reply':{'result':{'c':[1,2],'~':0}}}");
    assert_span_is(buffer_span(&diff.listed),
                   sample_json("{'in':'answer','at':'/result/a~1b','before':null},"
                               "{'in':'answer','at':'/result/c/1','after':2},"
                               "{'in':'answer','at':'/result/~0','after':0}"));
}

TEST(equal_markers_are_not_checked_and_the_rest_still_is)
{
    AUTO(diff_free)
    struct diff diff = diff_of("{'reply':{'result':{'k':'[masked:K]','n':1}}}",
                               "{'reply':{'result':{'k':'[masked:K]','n':2}},"
                               "'masked':[{'field':'msg','at':'/result/k'}]}");
    ck_assert_uint_eq(diff.count, 1);
    ck_assert_uint_eq(diff.unchecked.count, 1);
    ck_assert_str_eq(diff.unchecked.items[0], "/result/k: it is masked");
}

TEST(an_effect_of_concurrent_calls_may_come_again_or_not)
{
    AUTO(diff_free)
    struct diff diff = diff_of("{'effects':{'sure':[],'shared':['a','b']}}",
                               "{'effects':{'sure':['b','c'],'shared':[]}}");
    assert_span_is(buffer_span(&diff.listed), sample_json("{'in':'effects','after':'c'}"));
}

TEST(lost_events_do_not_hide_a_new_effect)
{
    AUTO(diff_free)
    struct diff diff =
        diff_of("{'effects':{'sure':['a']}}", "{'effects':{'sure':['b'],'incomplete':'lost'}}");
    assert_has(buffer_string(&diff.listed), "'after':'b'");
    ck_assert_uint_eq(diff.count, 1);
    ck_assert_str_eq(diff.unchecked.items[0], "effects: lost");
}
