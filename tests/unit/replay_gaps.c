/* Coverage gaps, their fixes, and scouts. */
#include "common/memory.h"
#include "replay/gaps/gaps.h"
#include "tests/unit/support/rehearsal.h"

#include <stdio.h>

#define STRING(name) "'" name "':{'type':'string'}"
#define TOOL(name, required, properties)                                                           \
    "{'name':'" name "','inputSchema':{'type':'object','required':[" required "],"                 \
    "'properties':{" properties "}}}"
#define AT(step) "'at':'/interactions/" step "/response-body"

/* Appends a line "KIND TOOL FIELD" for each. */
static void summarise(const struct gaps *gaps, struct buffer *lines)
{
    for (const struct gap *gap = gaps->items; gap < gaps->items + gaps->count; gap++)
        buffer_format(lines, "%s %s %s\n", gap_kind_name(gap->kind), gap->tool,
                      gap->field ? gap->field : "-");
}

static char *extend(const char *text, struct span fix)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(buffer_free) struct buffer out = { 0 };
    struct error err;
    bool loaded = evaluation_parse(&evaluation, "t", span_of(sample_json(text)), &defects, &err);
    ck_assert_msg(loaded, "%s", err.message);
    evaluation_extend(&evaluation, json_parse(&reader, fix), &out);
    return span_copy(buffer_span(&out));
}

/* As `eval` does it. With `passes`, every oracle must. */
static struct gaps find(const char *text, const struct cast *cast, bool scouting, bool passes)
{
    AUTO(rehearsal_free) struct rehearsal clean;
    AUTO(rehearsal_free) struct rehearsal scouts = { 0 };
    AUTO(buffer_free) struct buffer fix = { 0 };
    struct gaps gaps = { 0 };
    rehearse(&clean, text, cast, 2, 2);
    for (size_t i = 0; passes && i < clean.count; i++)
        assert_oracles_pass(&clean, i);
    struct gap_evidence evidence = { &clean.evaluation, clean.trials, 2,
                                     .varying = &clean.varying };
    buffer_append_string(&fix, "{\"plan\":");
    if (scouting && gaps_propose(&evidence, NULL, &fix)) {
        buffer_append_byte(&fix, '}');
        AUTO_FREE char *extended = extend(text, buffer_span(&fix));
        rehearse(&scouts, extended, cast, SCOUT_TRIALS, 0);
        evidence.scouts = scouts.trials;
        evidence.scout_count = scouts.count;
    }
    gaps_find(&gaps, &evidence);
    return gaps;
}

static char *list_gaps(const char *text, const struct cast *cast, bool scouting, bool passes)
{
    AUTO(gaps_free) struct gaps gaps = find(text, cast, scouting, passes);
    AUTO(buffer_free) struct buffer lines = { 0 };
    summarise(&gaps, &lines);
    return span_copy(buffer_span(&lines));
}

/* Each fix closes its gap alone, and all of them together pass and leave none. */
static void assert_gaps(const char *text, const struct cast *cast, const char *expected)
{
    AUTO(gaps_free) struct gaps gaps = find(text, cast, true, true);
    AUTO(buffer_free) struct buffer lines = { 0 };
    AUTO_FREE char *all = string_copy(text);
    summarise(&gaps, &lines);
    assert_span_is(buffer_span(&lines), expected);
    for (struct gap *gap = gaps.items; gap < gaps.items + gaps.count; gap++) {
        AUTO_FREE char *alone = extend(text, buffer_span(&gap->fix));
        AUTO_FREE char *left = list_gaps(alone, cast, true, false);
        buffer_clear(&lines);
        summarise(&(struct gaps){ .items = gap, .count = 1 }, &lines);
        ck_assert_msg(!strstr(left, buffer_string(&lines)), "%s is not closed", lines.data);
        string_replace(&all, extend(all, buffer_span(&gap->fix)));
    }
    AUTO_FREE char *left = list_gaps(all, cast, true, true);
    assert_span_is(span_of(left), "");
}

static void assert_gaps_of(const char *first, const char *second, const char *oracles,
                           const char *expected)
{
    const char *answers[] = { first, second ? second : first };
    struct script_cast script = { answers, 1 };
    AUTO_FREE char *text =
        string_format("{'plan':[{'stepId':'s','tool':'t'}],'oracles':[%s]}", oracles);
    assert_gaps(text, &(struct cast){ TOOL("t", "", ""), cast_answer_from_script, &script },
                expected);
}

TEST(unread_fields_are_told_at_their_outermost_place)
{
    assert_gaps_of("{'a':1,'b':{'c':2,'d':null},'e':{'f':3},'t':1}",
                   "{'a':1,'b':{'c':2,'d':null},'e':{'f':3},'t':2}",
                   "{'id':'whole-body-t-a'," AT("s") "/b/c','gt':0}",
                   "whole-body t /a\nwhole-body t /b/d\nwhole-body t /e\n");
    assert_gaps_of("'result':{'content':[{'type':'text','text':'made a1'}]}",
                   "'result':{'content':[{'type':'text','text':'made b2'}]}", "",
                   "whole-body t \n");
}

TEST(an_oracle_that_cannot_fail_covers_nothing)
{
    assert_gaps_of(
        "{'a':1}", NULL,
        "{'id':'o','any':[{" AT("s") "/a','equals':1},{'at':'/calls/0/tool','equals':'t'}]}",
        "whole-body t /a\n");
}

TEST(an_answer_that_only_varies_has_no_gap)
{
    assert_gaps_of("{'t':1,'l':[1]}", "{'t':2,'l':[1,2]}", "", "");
}

TEST(a_lone_success_flag_is_a_gap)
{
    assert_gaps_of("{'ok':true,'n':1}", NULL, "{'id':'o'," AT("s") "/ok','equals':true}",
                   "whole-body t /n\nsuccess-indicator-separation t /ok\n");
    assert_gaps_of("{'n':1}", NULL, "{'id':'o','tool':'t','at':'/outcome','equals':'ok'}",
                   "whole-body t /n\nsuccess-indicator-separation t -\n");
    assert_gaps_of("{'ok':true}", NULL, "{'id':'o'," AT("s") "/ok','equals':true}", "");
}

TEST(records_must_be_read_and_counted)
{
    static const char rows[] = "{'l':[{'k':'a','v':[1]},{'k':'b','v':[2]},{'k':'c','v':[]}]}";
    static const char moved[] = "{'l':[{'k':'c','v':[]},{'k':'a','v':[1]},{'k':'b','v':[2]}]}";
    for (size_t i = 0; i < 2; i++) {
        const char *second = i == 0 ? NULL : moved;
        assert_gaps_of(rows, second, "{'id':'o'," AT("s") "/l','length':3}", "per-record t /l\n");
        assert_gaps_of(rows, second, "{'id':'o'," AT("s") "/l','each':{'at':'@/k','gt':''}}",
                       "omission-and-completeness t /l\nwhole-body t /l/*/v\nper-record t /l/*/v\n"
                       "omission-and-completeness t /l/*/v\n");
    }
    assert_gaps_of("[1,2]", NULL, "{'id':'o'," AT("s") "/0','equals':1}",
                   "per-record t \nomission-and-completeness t \n");
}

TEST(the_fix_for_a_large_answer_closes_its_gaps)
{
    AUTO(buffer_free) struct buffer body = { 0 };
    buffer_append_string(&body, "{'map':{");
    for (size_t i = 0; i < 100; i++)
        buffer_format(&body, "%s'k%zu':{'name':'a name of some length','n':%zu}", i ? "," : "", i,
                      i);
    buffer_append_string(&body, "},'rows':[");
    for (size_t i = 0; i < 300; i++)
        buffer_format(&body, "%s{'id':%zu,'p':'/home/me/%zu'}", i ? "," : "", i, i);
    buffer_append_string(&body, "]}");
    assert_gaps_of(buffer_string(&body), NULL, "",
                   "whole-body t /map\nwhole-body t /rows\nper-record t /rows\n"
                   "omission-and-completeness t /rows\n");
}

#define NOTE_TOOLS                                                                                 \
    TOOL("create_note", "'text'", STRING("text"))                                                  \
    "," TOOL("get_version", "", "") "," TOOL("get_note", "'id'", STRING("id"))
#define CREATE "{'stepId':'make','tool':'create_note','arguments':{'text':'hello'}}"

/* Keeps one note, under an id that differs in each trial. With a context, it takes any type. */
static void answer_notes(const void *lax, const struct cast_call *call, struct buffer *out)
{
    static char note[64];

    AUTO_FREE char *id = string_format("note-%zu", call->trial);
    AUTO_FREE char *body = NULL;
    const struct json *given = json_first(call->arguments);
    given = given ? json_value_of(given) : NULL;
    if (call->step == 0)
        note[0] = '\0';
    if (strcmp(call->tool, "get_version") == 0) {
        body = string_copy("{'version':7}");
    } else if (strcmp(call->tool, "create_note") == 0 && (lax || json_is(given, JSON_STRING))) {
        snprintf(note, sizeof(note), "%.*s", (int)json_source(given).size, json_source(given).data);
        body = string_format("{'id':'%s'}", id);
    } else if (json_text_is(given, id) && note[0]) {
        body = string_format("{'id':'%s','text':%s}", id, note);
    }
    if (body)
        cast_put_body(out, body);
    else
        buffer_append_string(out, "'result':{'isError':true,'content':[]}");
}

static const struct cast notes = { NOTE_TOOLS, answer_notes, NULL };

TEST(a_write_is_read_back_by_its_captured_id)
{
    assert_gaps("{'plan':[" CREATE "]}", &notes,
                "state-change-read-back create_note -\nuncalled-tool get_version -\n"
                "uncalled-tool get_note -\nmalformed-input create_note text\n"
                "malformed-input get_note id\n");
    AUTO(gaps_free) struct gaps gaps = find("{'plan':[" CREATE "]}", &notes, true, true);
    assert_contains(buffer_string(&gaps.items[0].fix),
                    "{\"captured\":\"/interactions/make/response-body/id\"}");
    assert_contains(buffer_string(&gaps.items[0].fix), "{\"text\":\"hello\"}");
}

TEST(a_word_that_ends_in_id_is_no_id)
{
    const char *answers[] = { "{'noteId':'a','said':'b'}", "{'noteId':'a','said':'b'}" };
    struct script_cast script = { answers, 1 };
    struct cast cast = { NOTE_TOOLS, cast_answer_from_script, &script };
    AUTO(gaps_free) struct gaps gaps = find("{'plan':[" CREATE "]}", &cast, false, true);
    struct gap *gap = gaps.items;
    while (gap->kind != GAP_READ_BACK)
        ck_assert(++gap < gaps.items + gaps.count);
    assert_contains(buffer_string(&gap->fix), "/interactions/make/response-body/noteId");
}

TEST(siblings_that_vary_together_are_compared)
{
    assert_gaps("{'plan':[" CREATE ",{'stepId':'get','tool':'get_note','inputBinding':{'arguments':"
                "{'id':{'captured':'/interactions/make/response-body/id'}}}},"
                "{'stepId':'bad','tool':'get_note'},{'stepId':'v','tool':'get_version'}],"
                "'oracles':[{'id':'o'," AT("v") "/version','equals':7}]}",
                &notes,
                "whole-body get_note /text\nsibling-cross-check get_note /id\n"
                "malformed-input get_note -\nstate-change-read-back create_note -\n"
                "malformed-input create_note text\n");
}

TEST(without_scouts_fixes_come_from_the_schemas)
{
    AUTO(gaps_free) struct gaps gaps = find("{'plan':[" CREATE "]}", &notes, false, true);
    AUTO_FREE char *all = string_copy("{'plan':[" CREATE "]}");
    ck_assert_uint_eq(gaps.count, 5);
    assert_contains(gaps.items[1].message, "untried");
    for (size_t i = 0; i < gaps.count; i++)
        string_replace(&all, extend(all, buffer_span(&gaps.items[i].fix)));
    AUTO_FREE char *left = list_gaps(all, &notes, false, true);
    assert_span_is(span_of(left),
                   "whole-body get_version /version\n"
                   "success-indicator-separation get_version -\n"
                   "whole-body get_note /text\n"
                   "success-indicator-separation get_note -\n"
                   "sibling-cross-check get_note /id\n");
}

TEST(a_server_that_accepts_malformed_input_is_named)
{
    AUTO(gaps_free)
    struct gaps gaps =
        find("{'plan':[" CREATE "]}", &(struct cast){ NOTE_TOOLS, answer_notes, "" }, true, true);
    assert_contains(gaps.items[3].message, "create_note accepts a wrong-typed or missing text");
    assert_contains(buffer_string(&gaps.items[3].fix), "\"equals\":\"error\"");
    ck_assert(gaps.items[2].ready && !gaps.items[3].ready);
}

TEST(a_tool_that_has_only_refused_keeps_a_gap)
{
    static const struct cast locked = { TOOL("get_version", "", "") "," TOOL("unlock", "", ""),
                                        answer_notes, NULL };
    static const char text[] = "{'plan':[{'stepId':'v','tool':'get_version'}],"
                               "'oracles':[{'id':'o'," AT("v") "/version','equals':7}]}";

    AUTO(gaps_free) struct gaps first = find(text, &locked, true, true);
    ck_assert(first.count == 1 && first.items[0].kind == GAP_UNCALLED_TOOL);
    ck_assert(!first.items[0].ready);
    AUTO_FREE char *fixed = extend(text, buffer_span(&first.items[0].fix));
    AUTO(gaps_free) struct gaps second = find(fixed, &locked, true, true);
    ck_assert(second.count == 1 && second.items[0].kind == GAP_NO_SUCCESS);
    assert_contains(buffer_string(&second.items[0].fix), "\"equals\":\"ok\"");
}

TEST(a_refused_tool_is_tried_again_with_a_captured_id)
{
    assert_gaps("{'plan':[" CREATE ",{'stepId':'get','tool':'get_note','arguments':{'id':'no'}}]}",
                &notes,
                "state-change-read-back create_note -\nuncalled-tool get_version -\n"
                "no-successful-call get_note -\nmalformed-input create_note text\n"
                "malformed-input get_note id\n");
}

TEST(scouts_never_call_a_tool_whose_gap_is_waived)
{
    AUTO(rehearsal_free) struct rehearsal run;
    AUTO(buffer_free) struct buffer plan = { 0 };
    rehearse(&run,
             "{'plan':[" CREATE "],'waivers':[{'rule':'uncalled-tool','tool':'get_note',"
             "'reason':'It costs money','expires':'2200-01-01'}]}",
             &notes, 1, 1);
    struct gap_evidence evidence = { &run.evaluation, run.trials, 1, .varying = &run.varying };
    ck_assert(!gaps_propose(&evidence, (bool[]){ true }, &plan));
    ck_assert(gaps_propose(&evidence, NULL, &plan));
    assert_contains(buffer_string(&plan), "get_version");
    ck_assert_ptr_null(strstr(buffer_string(&plan), "get_note"));
}
