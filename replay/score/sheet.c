#include "replay/score/sheet.h"

#include "common/memory.h"
#include "common/utf8.h"
#include "replay/calls/stream.h"
#include "replay/score/likeness.h"

#define UNMATCHED SIZE_MAX
#define UNSURE "masking or redaction hides which call is meant"

struct scorer {
    const struct evaluation *evaluation;
    struct mark *marks;
    struct scene scene;
    size_t *numbers;          /* For each anchor, the number of its call. */
    struct subject *anchored; /* And that call, if a pointer needs it. */
    struct subject own;
    struct likeness likeness;
    const struct call_stream *stream;
};

static struct excerpt excerpt_of(const struct json *value)
{
    if (!value)
        return (struct excerpt){ 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    json_put_value(&(struct json_writer){ .out = &text }, NULL, value);
    struct span head = span_head(buffer_span(&text), EXCERPT_MAX);
    return (struct excerpt){ span_copy(span_head(head, utf8_whole_size(head))),
                             head.size < text.size };
}

static void free_excerpts(struct mark *mark)
{
    free(mark->expected.json);
    free(mark->actual.json);
    free(mark->match.json);
}

/* Calls end in any order, so among equally bad ones the earliest is kept. */
static void enter(struct mark *mark, const struct judgement *judgement)
{
    int64_t seq = judgement->subject ? judgement->subject->seq : -1;
    bool worse = judgement->truth < mark->truth;
    if (judgement->truth > mark->truth)
        return;
    mark->calls_alike = worse ? 1 : mark->calls_alike + 1;
    if (!worse && (mark->truth == TRUTH_PASS || seq > mark->seq))
        return;

    free_excerpts(mark);
    mark->truth = judgement->truth;
    mark->check = judgement->check;
    mark->negated = judgement->negated;
    mark->seq = seq;
    mark->outcome = judgement->subject ? judgement->subject->outcome : OUTCOME_UNANSWERED;
    mark->expected = excerpt_of(judgement->expected);
    mark->actual = excerpt_of(judgement->actual);
    mark->match = excerpt_of(judgement->match);
    mark->reason = judgement->reason;
}

/* Steps are matched as calls start, since that is the order of the plan. */
static void on_start(void *context, const struct call *call)
{
    struct scorer *scorer = context;
    const struct steps *steps = &scorer->evaluation->steps;
    likeness_read(&scorer->likeness, call);
    for (size_t i = 0; i < steps->step_count; i++) {
        if (scorer->numbers[i] != UNMATCHED)
            continue;
        enum truth is_step = likeness_is_step(&scorer->likeness, &steps->anchors[i]);
        if (is_step == TRUTH_NOT_CHECKED)
            scorer->anchored[i].unsure = UNSURE;
        if (is_step == TRUTH_PASS) {
            scorer->numbers[i] = call->index;
            return;
        }
    }
}

static void on_call(void *context, const struct call *call)
{
    struct scorer *scorer = context;
    const struct evaluation *evaluation = scorer->evaluation;
    const struct steps *steps = &evaluation->steps;
    for (size_t i = 0; i < steps->count; i++)
        if (scorer->numbers[i] == call->index && steps->anchors[i].pointed_at)
            subject_capture(&scorer->anchored[i], call, steps->fields, scorer->scene.coverage);

    likeness_read(&scorer->likeness, call);
    bool captured = false;
    for (size_t i = 0; i < evaluation->oracle_count; i++) {
        const struct oracle *oracle = &evaluation->oracles[i];
        enum truth applies =
            oracle->tool ? likeness_matches(&scorer->likeness, oracle->tool) : TRUTH_FAIL;
        if (applies == TRUTH_FAIL)
            continue;
        if (!captured)
            subject_capture(&scorer->own, call, steps->fields, scorer->scene.coverage);
        captured = true;
        struct judgement judgement = { .truth = TRUTH_NOT_CHECKED,
                                       .subject = &scorer->own,
                                       .reason = UNSURE };
        if (applies == TRUTH_PASS)
            judgement = check_judge(&oracle->check, &scorer->scene);
        scorer->marks[i].calls++;
        enter(&scorer->marks[i], &judgement);
    }
}

static void judge_trace(struct scorer *scorer)
{
    for (size_t i = 0; scorer->stream->obscured > 0 && i < scorer->evaluation->steps.count; i++)
        scorer->anchored[i].unsure = UNSURE;
    for (size_t i = 0; i < scorer->evaluation->oracle_count; i++) {
        struct mark *mark = &scorer->marks[i];
        struct judgement judgement = { .truth = TRUTH_NOT_CHECKED,
                                       .reason = "no call in the trace matches its \"tool\"" };
        if (!mark->oracle->tool)
            judgement = check_judge(&mark->oracle->check, &scorer->scene);
        else if (scorer->stream->obscured > 0)
            judgement.reason = UNSURE;
        if (mark->calls == 0 || scorer->stream->obscured > 0)
            enter(mark, &judgement);
    }
}

static void scorer_start(struct scorer *scorer, const struct evaluation *evaluation)
{
    const struct steps *steps = &evaluation->steps;
    *scorer = (struct scorer){
        .evaluation = evaluation,
        .marks = memory_new(evaluation->oracle_count, sizeof(struct mark)),
        .numbers = memory_new(steps->count, sizeof(size_t)),
        .anchored = memory_new(steps->count, sizeof(struct subject)),
    };
    scorer->scene = (struct scene){ .anchored = scorer->anchored, .own = &scorer->own };
    for (size_t i = 0; i < steps->count; i++)
        scorer->numbers[i] = i < steps->step_count ? UNMATCHED : steps->anchors[i].number;
    for (size_t i = 0; i < evaluation->oracle_count; i++)
        scorer->marks[i] =
            (struct mark){ .oracle = &evaluation->oracles[i], .truth = TRUTH_PASS, .seq = -1 };
}

/* The marks are not its own. */
static void scorer_free(struct scorer *scorer)
{
    for (size_t i = 0; i < scorer->evaluation->steps.count; i++)
        subject_free(&scorer->anchored[i]);
    subject_free(&scorer->own);
    likeness_free(&scorer->likeness);
    free(scorer->anchored);
    free(scorer->numbers);
}

static void drop_marks(struct sheet *sheet)
{
    for (; sheet->mark_count > 0; sheet->mark_count--)
        free_excerpts(&sheet->marks[sheet->mark_count - 1]);
}

static struct coverage coverage_of(const struct json *header)
{
    const struct json *tracer = json_member(json_member(header, "policy"), "tracer");
    return (struct coverage){ .effects = effects_are_traced(header),
                              .decoys = evidence_has(header, "decoys"),
                              .probes = evidence_has(header, "probes"),
                              .results = json_text_is(tracer, "bpf") };
}

struct sheet sheet_score(const struct evaluation *evaluation, const char *path)
{
    AUTO(scorer_free) struct scorer scorer;
    scorer_start(&scorer, evaluation);
    struct call_stream stream;
    call_stream_start(&stream, (struct call_listener){ &scorer, on_start, on_call, NULL });
    scorer.stream = &stream;

    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct error problem = { 0 };
    trace_reader_open(&reader, path, &problem);
    for (struct trace_record record; trace_read(&reader, &record, &problem);) {
        if (record.seq == 0)
            scorer.scene.coverage = coverage_of(record.fields);
        call_stream_feed(&stream, &record);
    }
    scorer.scene.coverage.whole = reader.state == TRACE_WHOLE;
    call_stream_finish(&stream);
    judge_trace(&scorer);

    struct sheet sheet = { .path = string_copy(path),
                           .closed = reader.state == TRACE_WHOLE,
                           .marks = scorer.marks,
                           .mark_count = evaluation->oracle_count };
    if (reader.state == TRACE_INVALID)
        sheet.problem = string_copy(problem.message);
    else if (reader.records == 0)
        sheet.problem = string_format("%s stops before its header ends", path);
    if (sheet.problem)
        drop_marks(&sheet);
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    drop_marks(sheet);
    free(sheet->marks);
    free(sheet->path);
    free(sheet->problem);
}
