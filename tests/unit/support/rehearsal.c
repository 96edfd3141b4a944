#include "tests/unit/support/rehearsal.h"

#include "common/memory.h"
#include "replay/oracle/bindings.h"

void cast_put_body(struct buffer *out, const char *body)
{
    buffer_append_string(out, "\"result\":{\"content\":[{\"type\":\"text\",\"text\":");
    json_put_string(&(struct json_writer){ .out = out }, NULL, sample_json(body));
    buffer_format(out, "}],\"structuredContent\":%s}", sample_json(body));
}

void cast_answer_from_script(const void *script, const struct cast_call *call, struct buffer *out)
{
    const struct script_cast *cast = script;
    const char *text = cast->answers[call->trial * cast->steps + call->step];
    if (span_starts_with(span_of(text), "'result'") || span_starts_with(span_of(text), "'error'"))
        buffer_append_string(out, text);
    else
        cast_put_body(out, text);
}

static void take_step(struct trace_writer *trace, struct transcript *live, const struct cast *cast,
                      struct cast_call asked)
{
    AUTO(buffer_free) struct buffer arguments = { 0 };
    AUTO(buffer_free) struct buffer answer = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct error err;
    const struct step *step = &live->steps->items[asked.step];
    ck_assert_msg(step_put_arguments(step, live, NULL, &arguments, &err), "%s", err.message);
    asked.tool = step->tool;
    asked.arguments = json_parse(&reader, span_of(buffer_string(&arguments)));
    cast->answer(cast->context, &asked, &answer);
    sample_reply(trace, sample_call(trace, step->tool, arguments.data), buffer_string(&answer));

    AUTO_FREE char *reply = string_format("{%s}", sample_json(answer.data));
    struct call call = { .tool = span_of(step->tool),
                         .arguments = buffer_span(&arguments),
                         .reply = json_parse(&reader, span_of(reply)) };
    ck_assert_msg(call.reply != NULL, "no JSON: %s", reply);
    transcript_add(live, asked.step, &call);
}

static void run_trial(struct rehearsal *rehearsal, const struct cast *cast)
{
    static size_t traces;

    const struct steps *steps = &rehearsal->evaluation.steps;
    AUTO_FREE char *name = string_format("rehearsal-%zu", traces++);
    AUTO_FREE char *tools =
        string_format("'result':{'tools':[%s]}", cast->tools ? cast->tools : "");
    AUTO(transcript_free) struct transcript live = { .steps = steps };
    struct trace_writer *trace = sample_start(name, SAMPLE_TRACED);
    int64_t request = sample_add(trace, "message",
                                 "'from':'client','to':'server','action':'forwarded',"
                                 "'msg':{'jsonrpc':'2.0','id':0,'method':'tools/list'}");
    sample_reply(trace, request, tools);
    transcript_start(&live);
    for (size_t i = 0; i < steps->count; i++)
        take_step(trace, &live, cast, (struct cast_call){ .trial = rehearsal->count, .step = i });
    sample_close(trace);

    struct error err;
    struct transcript *trial = &rehearsal->trials[rehearsal->count++];
    *trial = (struct transcript){ .steps = steps, .keeps_all = true };
    transcript_start(trial);
    ck_assert(transcript_read(trial, test_path(name), NULL, &err));
    transcript_finish(trial);
}

void rehearse(struct rehearsal *rehearsal, const char *text, const struct cast *cast, size_t trials,
              size_t learned)
{
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err;
    *rehearsal = (struct rehearsal){ .varying.wall = REHEARSAL_WALL };
    bool loaded = evaluation_parse(&rehearsal->evaluation, "test", span_of(sample_json(text)),
                                   &defects, &err);
    ck_assert_msg(loaded, "%s in %.3000s", err.message, text);
    while (rehearsal->count < trials)
        run_trial(rehearsal, cast);
    varying_learn(&rehearsal->varying, rehearsal->trials, learned, &rehearsal->evaluation.ignored);
}

void rehearsal_free(struct rehearsal *rehearsal)
{
    for (size_t i = 0; i < rehearsal->count; i++)
        transcript_free(&rehearsal->trials[i]);
    varying_free(&rehearsal->varying);
    evaluation_free(&rehearsal->evaluation);
}

void assert_oracles_pass(const struct rehearsal *rehearsal, size_t trial)
{
    for (size_t i = 0; i < rehearsal->evaluation.oracle_count; i++) {
        const struct oracle *oracle = &rehearsal->evaluation.oracles[i];
        struct span source = span_head(json_source(oracle->source), 2000);
        ck_assert_msg(oracle_truth(oracle, &rehearsal->trials[trial]) == TRUTH_PASS,
                      "trial %zu does not pass %.*s", trial, (int)source.size, source.data);
    }
}
