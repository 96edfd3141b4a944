#include "replay/oracle/transcript.h"

#include "common/memory.h"
#include "replay/oracle/likeness.h"
#include "replay/order.h"

#define OVERFLOWED "the calls take more than 512 MiB to keep; an oracle with \"tool\" needs none"

/* One pass over one trace. */
struct pass {
    struct transcript *transcript;
    const struct transcript_observer *observer;
    struct coverage coverage;
    size_t first_slot;
    size_t first_number;
    size_t next_placement;
    struct likeness likeness;
    bool needs_tools;
    struct call_stream stream;
};

static struct anchor *new_anchors(size_t count)
{
    struct anchor *anchors = memory_new(count, sizeof(struct anchor));
    for (size_t i = 0; i < count; i++)
        anchors[i].slot = SLOT_NONE;
    return anchors;
}

void transcript_start(struct transcript *transcript)
{
    transcript->stepped = new_anchors(transcript->steps->count);
    transcript->numbered = new_anchors(transcript->steps->number_count);
}

static unsigned wanted_fields(const struct transcript *transcript)
{
    return transcript->keeps_all ? FIELDS_ALL : transcript->steps->fields;
}

static bool keeps_every_call(const struct transcript *transcript)
{
    return transcript->keeps_all || transcript->steps->reads_all_calls || transcript->placements;
}

static struct subject *add_slot(struct transcript *transcript, size_t step)
{
    struct subject *subject = memory_new(1, sizeof(struct subject));
    subject->trace = transcript->traces;
    subject->number = transcript->started;
    if (step != SLOT_NONE) {
        subject->step_id = transcript->steps->items[step].id;
        transcript->stepped[step].slot = transcript->count;
    }
    transcript->calls = memory_extend(transcript->calls, transcript->count, sizeof(void *));
    transcript->calls[transcript->count++] = subject;
    transcript->bytes += sizeof(struct subject);
    return subject;
}

/* One trace's placements are in the order of their records, so the search never goes back. */
static const struct placement *find_placement(struct pass *pass, int64_t seq)
{
    const struct transcript *transcript = pass->transcript;
    for (size_t i = pass->next_placement; i < transcript->placement_count; i++) {
        const struct placement *placement = &transcript->placements[i];
        if (placement->trace == transcript->traces && placement->seq == seq) {
            pass->next_placement = i + 1;
            return placement;
        }
    }
    return NULL;
}

static bool is_placed(const struct transcript *transcript, size_t step)
{
    for (size_t i = 0; i < transcript->placement_count; i++)
        if (transcript->placements[i].step == step)
            return true;
    return false;
}

/* A call goes to the first free step that it is like. */
static size_t find_step(struct pass *pass, const struct call *call)
{
    struct transcript *transcript = pass->transcript;
    const struct placement *placement = find_placement(pass, call->seq);
    if (placement && placement->step != SLOT_NONE)
        return placement->step;
    likeness_read(&pass->likeness, call);
    for (size_t i = 0; i < transcript->steps->count; i++) {
        if (transcript->stepped[i].slot != SLOT_NONE)
            continue;
        enum truth is_step = likeness_is_step(&pass->likeness, transcript, i);
        if (is_step == TRUTH_FAIL || is_placed(transcript, i))
            continue;
        if (is_step == TRUTH_PASS)
            return i;
        transcript->stepped[i].unknown = SUBJECT_UNSURE;
    }
    return SLOT_NONE;
}

static bool is_numbered(const struct transcript *transcript)
{
    for (size_t i = 0; i < transcript->steps->number_count; i++)
        if (transcript->steps->numbers[i] == transcript->started)
            return true;
    return false;
}

/* Steps are matched as calls start, since that is the order of the plan. */
static void on_start(void *context, const struct call *call)
{
    struct pass *pass = context;
    struct transcript *transcript = pass->transcript;
    size_t step = find_step(pass, call);
    if (step != SLOT_NONE || keeps_every_call(transcript) || is_numbered(transcript)) {
        transcript->overflowed |= transcript->bytes > TRANSCRIPT_BYTES_MAX;
        if (!transcript->overflowed)
            add_slot(transcript, step)->seq = call->seq;
        else if (step != SLOT_NONE)
            transcript->stepped[step].unknown = OVERFLOWED;
    }
    if (transcript->started++ == 0)
        transcript->wall = call->wall;
    if (pass->observer->calls.started)
        pass->observer->calls.started(pass->observer->calls.context, call);
}

static int compare_seq(const void *seq, const void *slot)
{
    int64_t left = *(const int64_t *)seq;
    int64_t right = (*(struct subject *const *)slot)->seq;
    return ORDER(left, right);
}

static struct subject *find_kept(const struct pass *pass, int64_t seq)
{
    const struct transcript *transcript = pass->transcript;
    if (transcript->count == pass->first_slot)
        return NULL;
    struct subject **slot =
        bsearch(&seq, transcript->calls + pass->first_slot, transcript->count - pass->first_slot,
                sizeof(void *), compare_seq);
    return slot ? *slot : NULL;
}

/* Slots are taken as calls start, so many calls in flight could pass the bound together. */
static void fill_slot(struct pass *pass, struct subject *subject, const struct call *call)
{
    struct transcript *transcript = pass->transcript;
    bool fits = transcript->bytes <= TRANSCRIPT_BYTES_MAX;
    subject_capture(subject, call, fits ? wanted_fields(transcript) : 0, pass->coverage);
    for (enum field field = 0; !fits && field < FIELD_COUNT; field++)
        subject->fields[field].unknown = OVERFLOWED;
    transcript->overflowed |= !fits;
    transcript->bytes += subject_size(subject) - sizeof(struct subject);
}

static void on_end(void *context, const struct call *call)
{
    struct pass *pass = context;
    struct transcript *transcript = pass->transcript;
    const struct transcript_observer *observer = pass->observer;
    struct subject *subject = find_kept(pass, call->seq);
    if (subject)
        fill_slot(pass, subject, call);
    if (observer->calls.ended)
        observer->calls.ended(observer->calls.context, call);
    if (!observer->wants
        || !observer->wants(observer->calls.context, call->tool, subject_tool_is_masked(call)))
        return;
    if (!subject || transcript->overflowed) {
        subject = &transcript->passing;
        subject->trace = transcript->traces;
        subject->number = pass->first_number + call->index;
        subject_borrow(subject, call, wanted_fields(transcript), pass->coverage);
    }
    observer->subject(observer->calls.context, subject);
}

static void on_phase(void *context, enum phase phase, const struct effects *effects)
{
    const struct call_listener *listener = &((struct pass *)context)->observer->calls;
    listener->phase(listener->context, phase, effects);
}

static struct coverage coverage_of(const struct json *header)
{
    const struct json *tracer = json_member(json_member(header, "policy"), "tracer");
    return (struct coverage){ .effects = effects_are_traced(header),
                              .decoys = evidence_has(header, "decoys"),
                              .probes = evidence_has(header, "probes"),
                              .results = json_text_is(tracer, "bpf") };
}

static void on_record(void *context, const struct trace_record *record)
{
    struct pass *pass = context;
    if (record->seq == 0)
        pass->coverage = coverage_of(record->fields);
    if (pass->needs_tools)
        toolbox_feed(&pass->transcript->toolbox, pass->transcript->traces, record);
    if (pass->observer->record)
        pass->observer->record(pass->observer->calls.context, record);
    call_stream_feed(&pass->stream, record);
}

static const struct json *find_body(const struct trace_record *record)
{
    return record->has_request ? answer_only_text(record->msg) : NULL;
}

static void read_records(struct pass *pass, struct trace_reader *reader, struct error *err)
{
    struct transcript *transcript = pass->transcript;
    pass->needs_tools = transcript->keeps_all || likeness_needs_tools(transcript->steps);
    call_stream_start(&pass->stream,
                      (struct call_listener){ pass, on_start, on_end,
                                              pass->observer->calls.phase ? on_phase : NULL });
    struct trace_screen screen = pass->observer->screen;
    if (pass->observer->wants && (wanted_fields(transcript) & 1U << FIELD_BODY))
        screen.find_inner = find_body;
    trace_read_screened(reader, screen, on_record, pass, err);
    pass->coverage.whole = reader->state == TRACE_WHOLE;
    call_stream_finish(&pass->stream);
    transcript->obscured |= pass->stream.obscured > 0;
    transcript->unclosed |= !pass->coverage.whole;
}

bool transcript_read(struct transcript *transcript, const char *path,
                     const struct transcript_observer *observer, struct error *err)
{
    static const struct transcript_observer nobody = { 0 };

    struct pass pass = { .transcript = transcript,
                         .observer = observer ? observer : &nobody,
                         .first_slot = transcript->count,
                         .first_number = transcript->started };
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    trace_reader_open(&reader, path, err);
    read_records(&pass, &reader, err);
    likeness_free(&pass.likeness);
    transcript->traces++;
    if (reader.state == TRACE_INVALID)
        return error_recast(err, ERROR_INVALID);
    return reader.records > 0
        || error_set(err, ERROR_INVALID, "%s stops before its header ends", path);
}

static int compare_numbers(const void *left, const void *right)
{
    size_t a = (*(struct subject *const *)left)->number;
    size_t b = (*(struct subject *const *)right)->number;
    return ORDER(a, b);
}

struct ranked {
    size_t trace;
    int64_t seq;
    size_t rank;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return ORDER(a->trace, b->trace) ?: ORDER(a->seq, b->seq) ?: ORDER(a->rank, b->rank);
}

/* Gives each call its last place in the manifest, or else one after all of those. */
static void number_as_placed(struct transcript *transcript)
{
    size_t count = transcript->placement_count;
    AUTO_FREE struct ranked *places = memory_new(count + 1, sizeof(*places));
    for (size_t i = 0; i < count; i++)
        places[i] =
            (struct ranked){ transcript->placements[i].trace, transcript->placements[i].seq, i };
    qsort(places, count, sizeof(*places), compare_ranked);

    /* The calls are in that order too. */
    for (size_t slot = 0, i = 0; slot < transcript->count; slot++) {
        struct subject *subject = transcript->calls[slot];
        struct ranked own = { subject->trace, subject->seq, SIZE_MAX };
        subject->number = count + slot;
        for (; i < count && compare_ranked(&places[i], &own) < 0; i++)
            if (places[i].trace == own.trace && places[i].seq == own.seq)
                subject->number = places[i].rank;
    }
}

/* Several servers' clocks cannot order their calls, but the manifest can. */
static void interleave(struct transcript *transcript)
{
    number_as_placed(transcript);
    qsort(transcript->calls, transcript->count, sizeof(void *), compare_numbers);
    for (size_t slot = 0; slot < transcript->count; slot++) {
        struct subject *subject = transcript->calls[slot];
        subject->number = slot;
        if (subject->step_id)
            transcript->stepped[steps_find(transcript->steps, span_of(subject->step_id))].slot =
                slot;
    }
}

static void find_numbered(struct transcript *transcript, size_t index)
{
    struct subject wanted = { .number = transcript->steps->numbers[index] };
    const struct subject *key = &wanted;
    struct subject **slot = transcript->count == 0
        ? NULL
        : bsearch(&key, transcript->calls, transcript->count, sizeof(void *), compare_numbers);
    if (slot)
        transcript->numbered[index].slot = (size_t)(slot - transcript->calls);
    else if (wanted.number < transcript->started)
        transcript->numbered[index].unknown = OVERFLOWED;
}

void transcript_finish(struct transcript *transcript)
{
    if (transcript->traces > 1 && transcript->placements && transcript->count > 0)
        interleave(transcript);
    for (size_t i = 0; i < transcript->steps->number_count; i++) {
        find_numbered(transcript, i);
        if (transcript->obscured)
            transcript->numbered[i].unknown = SUBJECT_UNSURE;
    }
    for (size_t i = 0; transcript->obscured && i < transcript->steps->count; i++)
        transcript->stepped[i].unknown = SUBJECT_UNSURE;
}

void transcript_add(struct transcript *transcript, size_t step, const struct call *call)
{
    fill_slot(&(struct pass){ .transcript = transcript }, add_slot(transcript, step), call);
    transcript->started++;
}

const struct subject *transcript_step(const struct transcript *transcript, size_t step)
{
    struct anchor anchor = transcript->stepped[step];
    return anchor.unknown || anchor.slot == SLOT_NONE ? NULL : transcript->calls[anchor.slot];
}

const char *transcript_doubt(const struct transcript *transcript)
{
    if (transcript->overflowed)
        return OVERFLOWED;
    if (transcript->obscured)
        return SUBJECT_UNSURE;
    return transcript->unclosed ? "the trace has no end, so calls may be missing from it" : NULL;
}

void transcript_free(struct transcript *transcript)
{
    for (size_t i = 0; i < transcript->count; i++) {
        subject_free(transcript->calls[i]);
        free(transcript->calls[i]);
    }
    free(transcript->calls);
    free(transcript->stepped);
    free(transcript->numbered);
    toolbox_free(&transcript->toolbox);
    subject_free(&transcript->passing);
}
