/* Cutting lines, and reading each as a message. */
#include "common/mcp/lines.h"
#include "common/memory.h"
#include "tests/unit/support/sample.h"

static struct json_reader reader;

static void describe_line(const struct line *line, struct buffer *out)
{
    if (line->oversized) {
        struct span id = json_source(salvage_id(line->oversized, &reader));
        buffer_format(out, "<%zu bytes, id %.*s>", line->size, (int)id.size, id.data);
    } else {
        buffer_append(out, line->bytes);
    }
    buffer_append_string(out, line->fragment ? "…" : "|");
}

/* The stream must give these lines in whatever pieces it arrives. */
static void assert_lines(const char *stream, size_t limit, const char *expected)
{
    for (size_t piece = 1; piece <= strlen(stream); piece++) {
        AUTO(lines_free) struct lines lines = { .limit = limit };
        AUTO(buffer_free) struct buffer out = { 0 };
        for (struct span rest = span_of(stream); !lines.ended; rest = span_skip(rest, piece)) {
            buffer_append(&lines.input, span_head(rest, piece));
            lines.ended = rest.size == 0;
            for (struct line line; lines_next(&lines, &line);)
                describe_line(&line, &out);
        }
        assert_span_is(buffer_span(&out), expected);
    }
}

TEST(lines_end_at_lf_or_crlf_and_blank_ones_are_skipped)
{
    assert_lines("one\ntwo\r\n\n \t\r\nin\rside\nlast", 100, "one|two|in\rside|last…");
}

TEST(limit_leaves_the_line_end_out)
{
    assert_lines("1234\n1234\r\n12345\nnext\n", 4, "1234|1234|<5 bytes, id >|next|");
    assert_lines("1234567\r\n12\r4567\r\r\n", 4, "<7 bytes, id >|<8 bytes, id >|");
}

TEST(oversized_line_gives_up_its_id_and_its_tail_is_no_line)
{
    assert_lines(sample_json("{'result':'a long text','id':7}\n{}\n{'id':'x','result':'cut"), 8,
                 sample_json("<31 bytes, id 7>|{}|<23 bytes, id 'x'>…"));
}

TEST(endless_line_takes_bounded_memory)
{
    AUTO(lines_free) struct lines lines = { .limit = 64 * KIB };
    struct line line;
    for (size_t i = 0; i < 1000; i++) {
        memset(buffer_reserve(&lines.input, 10000), 'x', 10000);
        lines.input.size += 10000;
        ck_assert(!lines_next(&lines, &line));
    }
    ck_assert_uint_le(lines.input.capacity, 2 * lines.limit);
    buffer_append_byte(&lines.input, '\n');
    ck_assert(lines_next(&lines, &line));
    ck_assert_uint_eq(line.size, 10000000);
    ck_assert_uint_eq(line.bytes.size, LINE_HEAD_KEPT);
}

TEST(salvage_finds_only_the_top_level_id)
{
    static const char *const examples[][2] = {
        { "{'result':{'id':1,'l':[{'id':2}],'n':NaN},'id':3}", "3" },
        { "{'result':'\\',\\'id\\':1, and more than a vector\\\\' , 'id' : 'a,}\\'' }",
          "'a,}\\''" },
        { "\xEF\xBB\xBF{'id':4,'result':'\xff'}", "4" },
        { "{'id':5,'id':6}", "5" },
        { "{'idea':1,'identifier':2,'x':'id'}", "" },
        { "[{'id':1}]", "" },
        { "{'id':12", "" },
        { "{'id':1.5}", "" },
        { "{'id':{'id':1}}", "" },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct salvage salvage = { 0 };
        salvage_feed(&salvage, span_of(sample_json(examples[i][0])));
        assert_span_is(json_source(salvage_id(&salvage, &reader)), sample_json(examples[i][1]));
        ck_assert(!salvage.has_method && salvage.has_answer == (i < 3));
    }
}

TEST(salvage_never_gives_the_start_of_a_long_id)
{
    AUTO_FREE char *text =
        string_format("{\"method\":\"m\",\"id\":%*d}", (int)MESSAGE_ID_MAX + 2, 123);
    struct salvage salvage = { 0 };
    salvage_feed(&salvage, span_of(text));
    ck_assert(salvage.has_method);
    ck_assert_ptr_null(salvage_id(&salvage, &reader));
}

static struct message read_members(const char *members)
{
    AUTO_FREE char *text = string_format("{'jsonrpc':'2.0',%s}", members);
    return message_read(&reader, span_of(sample_json(text)));
}

TEST(each_sound_shape_has_its_kind)
{
    ck_assert_int_eq(read_members("'id':1,'method':'m','extra':1").kind, MESSAGE_REQUEST);
    ck_assert_int_eq(read_members("'id':null,'\\u006dethod':'m'").kind, MESSAGE_REQUEST);
    ck_assert_int_eq(read_members("'method':'m','params':{'ID':1}").kind, MESSAGE_NOTIFICATION);
    ck_assert_int_eq(read_members("'id':1,'result':null").kind, MESSAGE_REPLY);
    ck_assert_int_eq(read_members("'error':{}").kind, MESSAGE_REPLY);
}

TEST(each_ambiguous_shape_has_its_flaw)
{
    static const struct {
        const char *members;
        enum message_flaw flaw;
    } examples[] = {
        { "'method':'m',", MESSAGE_NOT_JSON },
        { "'id':1", MESSAGE_NOT_RPC },
        { "'method':5", MESSAGE_NOT_RPC },
        { "'id':1,'result':1,'error':{}", MESSAGE_NOT_RPC },
        { "'method':'m','result':{}", MESSAGE_REQUEST_AND_REPLY },
        { "'method':null,'error':{}", MESSAGE_REQUEST_AND_REPLY },
        { "'method':'m','params':{'a':1,'\\u0061':2}", MESSAGE_DUPLICATE_KEY },
        { "'method':'ping','Method':'tools/call'", MESSAGE_LOOKALIKE_KEY },
        { "'id':1,'result':{},'METHOD':'m'", MESSAGE_LOOKALIKE_KEY },
        { "'method':'m','param\u017F':{}", MESSAGE_LOOKALIKE_KEY },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct message message = read_members(examples[i].members);
        ck_assert_msg(message.flaw == examples[i].flaw, "%s", examples[i].members);
        ck_assert(message.kind == MESSAGE_MALFORMED && !message.method && !message.id);
    }
    ck_assert_int_eq(message_read(&reader, span_of("[]")).flaw, MESSAGE_BATCH);
    ck_assert_int_eq(message_read(&reader, span_of("1")).flaw, MESSAGE_NOT_RPC);
    ck_assert_int_eq(message_read(&reader, span_of("{\"method\":\"m\"}")).flaw, MESSAGE_NOT_RPC);
}

static bool passes_for(const char *key, const char *name)
{
    AUTO_FREE char *text = string_format("{\"%s\":1}", key);
    return message_has_lookalike(json_parse(&reader, span_of(text)), name);
}

TEST(lookalike_is_what_some_decoder_would_take_for_the_key)
{
    static const char *const alike[] = {
        "taskid",      "TASKID",        "ta\u017FkId",    "tas\\u212AId",  "task\u0131d",
        "task\u0130d", "taskId\\u0000", "taskId\\u0000x", "task\\u0000Id", "taskId\\u0000\\ud800",
    };
    static const char *const others[] = {
        "taskId", "\\u0074askId", "task", "taskIds", "task_id", "", "\\ud800", "t\u00E4skId",
    };
    for (size_t i = 0; i < COUNT(alike); i++)
        ck_assert_msg(passes_for(alike[i], "taskId"), "%s", alike[i]);
    for (size_t i = 0; i < COUNT(others); i++)
        ck_assert_msg(!passes_for(others[i], "taskId"), "%s", others[i]);
}

TEST(id_is_a_string_or_a_safe_integer)
{
    AUTO_FREE char *longer = string_format("[\"%*s\"]", (int)MESSAGE_ID_MAX - 1, "");
    const char *const lists[] = { "['','a',0,-9007199254740991,9007199254740991,1.0]",
                                  "[null,true,1.5,9007199254740992,-9007199254740992,[],{}]",
                                  longer };
    for (size_t i = 0; i < COUNT(lists); i++) {
        const struct json *ids = json_parse(&reader, span_of(sample_json(lists[i])));
        ck_assert_ptr_nonnull(ids);
        JSON_EACH (id, ids)
            ck_assert_msg(message_id_is_valid(id) == (i == 0), "%.*s", (int)id->size, id->data);
    }
}
