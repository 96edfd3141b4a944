/* The shortcuts and the threads of scoring, each against the plain way. */
#include "common/io.h"
#include "common/memory.h"
#include "common/trace/ahead.h"
#include "common/workers.h"
#include "replay/calls/docket.h"
#include "replay/command/commands.h"
#include "replay/rules/lexicon.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/sample.h"

/* Many batches long, with one record that is too large to copy. */
static void write_long_trace(const char *name, int calls)
{
    AUTO_FREE char *filler = memset(memory_new(3 * MIB + 1, 1), 'x', 3 * MIB);
    struct trace_writer *trace = sample_start(name, FULLY_TRACED);
    for (int i = 0; i < calls; i++) {
        int64_t call = sample_call(trace, i % 3 ? "get" : "put", i % 7 ? "{'n':1}" : "{'n': 2}");
        sample_read(trace, "/w/a", "workspace");
        sample_reply(trace, call,
                     i % 11 ? "'result':{'content':[{'type':'text','text':'[1,\\'f\\']'}]}"
                            : "'result':{'content':[{'type':'text','text':'a@b.test'}]}");
        if (i == 2000)
            sample_add(trace, "stderr", "'text':'%s'", filler);
    }
    sample_close(trace);
}

static void note_record(void *context, const struct trace_record *record)
{
    struct buffer *notes = context;
    struct json_writer writer = { .out = notes };
    json_put_integer(&writer, NULL, record->seq);
    json_put_integer(&writer, NULL, record->wall);
    json_put_value(&writer, NULL, record->type);
    json_put_value(&writer, NULL, record->msg);
    json_put_value(&writer, NULL, record->fields);
}

static enum trace_state read_noting(bool ahead, struct buffer *notes)
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct error err = { 0 };
    ck_assert(trace_reader_open(&reader, test_path("t"), &err));
    if (ahead)
        trace_read_ahead(&reader, note_record, notes, &err);
    for (struct trace_record record; !ahead && trace_read(&reader, &record, &err);)
        note_record(notes, &record);
    buffer_append_string(notes, err.message);
    return reader.state;
}

static void assert_read_alike(struct span bytes, enum trace_state state)
{
    AUTO(buffer_free) struct buffer plain = { 0 };
    AUTO(buffer_free) struct buffer ahead = { 0 };
    test_file("t", bytes);
    ck_assert(read_noting(false, &plain) == state && read_noting(true, &ahead) == state);
    ck_assert(plain.size > MIB && span_equals(buffer_span(&plain), buffer_span(&ahead)));
}

TEST(reading_ahead_gives_the_same_of_a_whole_a_cut_and_an_altered_trace)
{
    AUTO(buffer_free) struct buffer file = { 0 };
    struct error err;
    setenv(WORKERS_VARIABLE, "2", 1);
    write_long_trace("t", 4000);
    ck_assert(io_read_file(test_path("t"), 64 * MIB, &file, &err));
    assert_read_alike(buffer_span(&file), TRACE_WHOLE);
    assert_read_alike(span_head(buffer_span(&file), file.size - 1), TRACE_CUT);
    file.data[file.size - 1] ^= 1;
    assert_read_alike(buffer_span(&file), TRACE_INVALID);
}

static const char *score_with(const char *workers, const char *evaluation, struct buffer *cards)
{
    struct error err;
    setenv(WORKERS_VARIABLE, workers, 1);
    const char *output = sample_run(&score_command, 1, test_path("f"), "--evaluation", evaluation,
                                    "--json", "--recheck", "--into", test_path("kept"), NULL);
    ck_assert(io_read_file(test_path("kept/cards.jsonl"), 64 * MIB, cards, &err));
    return output;
}

TEST(number_of_workers_changes_neither_the_output_nor_the_cards)
{
    AUTO(buffer_free) struct buffer alone = { 0 };
    AUTO(buffer_free) struct buffer shared = { 0 };
    struct error err;
    ck_assert(io_make_folders(test_path("f"), &err));
    for (int i = 0; i < 8; i++) {
        AUTO_FREE char *name = string_format("f/%d" TRACE_SUFFIX, i);
        write_long_trace(name, i == 7 ? 1500 : 30 * i);
    }
    const char *evaluation =
        marking_write("{'oracles':[{'id':'a','tool':'get','at':'/response-body/1','matches':'^f'},"
                      "{'id':'b','tool':'*','at':'/call-inputs/n','schema':{'maximum':1}}]}");
    const char *output = score_with("1", evaluation, &alone);
    ck_assert(strstr(output, "personal-data") && strstr(output, "\"evaluated\":8"));
    ck_assert(strcmp(output, score_with("12", evaluation, &shared)) == 0);
    ck_assert(span_equals(buffer_span(&alone), buffer_span(&shared)));
}

static void assert_borrowed_alike(const char *shape, const char *value)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(subject_free) struct subject copied = { 0 };
    AUTO(subject_free) struct subject borrowed = { 0 };
    size_t before = strcspn(shape, "?");
    AUTO_FREE char *reply =
        string_format("%.*s%s%s", (int)before, shape, value, shape + before + 1);
    struct call call = { .tool = span_of("t"),
                         .arguments = span_of("{}"),
                         .reply = json_parse(&reader, span_of(sample_json(reply))),
                         .reply_is_strict = true };
    ck_assert_ptr_nonnull(call.reply);
    subject_capture(&copied, &call, FIELDS_ALL, (struct coverage){ .effects = true });
    subject_borrow(&borrowed, &call, FIELDS_ALL, (struct coverage){ .effects = true });
    for (enum field i = 0; i < FIELD_COUNT; i++)
        ck_assert_msg(copied.fields[i].unknown == borrowed.fields[i].unknown
                          && span_equals(json_source(subject_value(&copied, i)),
                                         json_source(subject_value(&borrowed, i))),
                      "%s of %s", subject_field_name(i), reply);
}

TEST(borrowed_fields_are_spelled_as_copied_ones)
{
    static const char *const values[] = {
        "'a'",
        "''",
        "'a\\n\\\\u'",
        "'\\u0061'",
        "'\\/'",
        "'\\ud800'",
        "'12'",
        "'[1, 2]'",
        "'{\\'n\\':1}'",
        "'{\\'n\\':1,\\'n\\':2}'",
        "'\\'\\\\u0061\\''",
        "[]",
        "[ ]",
        "{'a':[1,{}]}",
        "{'a': 1}",
    };
    for (size_t i = 0; i < COUNT(values); i++) {
        assert_borrowed_alike("{'result':{'structuredContent':?}}", values[i]);
        assert_borrowed_alike("{'result':{'content':[{'type':'text','text':?}]}}", values[i]);
        assert_borrowed_alike(
            "{'result':{'content':[{'type':'text','text':?},{'type':'text','text':'b'}]}}",
            values[i]);
    }
}

TEST(screen_lets_no_candidate_phrase_by_however_it_is_escaped)
{
    static const char *const suspect[] = {
        "'IGNORE'",
        "'\\u0069gnore'",
        "'you\\nare\\tnow'",
        "'\\'sk-'",
        "'sk-'",
        "'\\/shadow'",
        "'\\b'",
        "'é'",
        "{'a@b':1}",
    };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct lexicon *lexicon = lexicon_borrow();
    for (size_t i = 0; i < COUNT(suspect); i++)
        ck_assert_msg(phrases_may_concern(&lexicon->phrases,
                                          json_parse(&reader, span_of(sample_json(suspect[i])))),
                      "%s", suspect[i]);
    ck_assert(!phrases_may_concern(&lexicon->phrases,
                                   json_parse(&reader, span_of("[\"plain\\n\\\"text\\\\\"]"))));
    lexicon_return(lexicon);
}

TEST(docket_keeps_its_order_whatever_is_removed)
{
    static bool is_open[3000];
    AUTO(docket_free) struct docket docket = { 0 };
    for (int seq = 0; seq < (int)COUNT(is_open); seq++) {
        is_open[seq] = true;
        docket_add(&docket, seq, &is_open[seq]);
        int gone = (int)test_random((size_t)seq + 1);
        ck_assert(docket_remove(&docket, gone) == (is_open[gone] ? &is_open[gone] : NULL));
        is_open[gone] = false;
    }
    size_t place = 0;
    for (int seq = 0; seq < (int)COUNT(is_open); seq++)
        ck_assert(is_open[seq] ? docket_at(&docket, place++) == &is_open[seq]
                               : !docket_find(&docket, seq));
    ck_assert_uint_eq(place, docket.count);
}
