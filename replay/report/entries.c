#include "replay/report/entries.h"

#include "common/clock.h"
#include "replay/report/escape.h"
#include "replay/report/wording.h"
#include "replay/show/fold.h"

/* What all calls share, and the least and most that one gets. */
#define TEXT_BYTES_SHARED (16 * MIB)
#define TEXT_BYTES_LEAST ((size_t)160)
#define TEXT_BYTES_MOST (16 * KIB)
#define EFFECTS_SHARED ((size_t)500000)
#define EFFECTS_LEAST ((size_t)8)
#define EFFECTS_MOST ((size_t)500)

/* Past the first, only entries with something wrong are kept; past the second, none. */
#define ORDINARY_BYTES_MAX (64 * MIB)
#define ALL_BYTES_MAX (128 * MIB)

#define TARGET_BYTES ((size_t)512)
#define FLAGS_MAX ((size_t)32)

struct timeline {
    struct sink *sink;
    const struct exhibit *exhibit;
    size_t place;
    size_t text_bytes;
    size_t effects_most;

    struct buffer text;
    struct json_writer writer;
    size_t bytes;
    size_t left_out;

    struct buffer changes; /* Of this trace's files at exit, as effects joined by commas. */
    size_t change_count;
    int64_t last_change; /* Its seq. */
    int64_t last_wall;
};

struct effect_counts {
    size_t shown[2]; /* Refused ones and allowed ones, so that neither crowds the other out. */
    size_t loading;
    size_t more;
};

static void put_text(struct json_writer *writer, const char *key, struct span text, size_t limit)
{
    AUTO_FREE char *safe = wording_safe(text, limit);
    json_put_string(writer, key, safe);
}

static void put_count(struct json_writer *writer, const char *key, uint64_t count)
{
    if (count > 0)
        json_put_integer(writer, key, (int64_t)count);
}

static void append_note(struct buffer *out, const char *words, struct span text)
{
    if (text.size == 0)
        return;
    buffer_format(out, "%s%s", out->size ? ", " : "", words);
    buffer_append(out, span_head(text, TARGET_BYTES));
}

static void put_effect(struct json_writer *writer, const struct fold_row *row)
{
    const struct effect *effect = row->effect;
    AUTO(buffer_free) struct buffer note = { 0 };
    append_note(&note, "", effect->argv);
    append_note(&note, "from ", effect->source);
    append_note(&note, "gave ", effect_failed(effect) ? effect->result : span_of(""));
    append_note(&note, "", span_of(effect->shared ? "shared with other calls" : ""));
    json_open_array(writer, NULL);
    json_put_string(writer, NULL, effect_kind_name(effect->kind));
    put_text(writer, NULL, effect->target, TARGET_BYTES);
    json_put_integer(writer, NULL, !effect->allowed && effect->kind != EFFECT_DECOY);
    json_put_integer(writer, NULL, (int64_t)row->times);
    json_put_integer(writer, NULL, effect->seq);
    if (note.size > 0)
        put_text(writer, NULL, buffer_span(&note), TARGET_BYTES);
    json_close_array(writer);
}

/* Returns whether any was refused, or lost. */
static bool put_effects(struct timeline *timeline, const struct effects *effects,
                        struct span arguments)
{
    struct json_writer *writer = &timeline->writer;
    struct effect_counts counts = { .more = effects->omitted };
    AUTO(effect_batch_free) struct effect_batch batch = { .of = effects };
    json_open_array(writer, "e");
    while (effect_batch_next(&batch)) {
        effect_batch_merge(&batch);
        AUTO(fold_free) struct fold fold = fold_effects(&batch, arguments);
        counts.loading += fold.loading;
        counts.more += fold.more;
        for (size_t i = 0; i < fold.count; i++) {
            if (counts.shown[fold.rows[i].effect->allowed]++ < timeline->effects_most)
                put_effect(writer, &fold.rows[i]);
            else
                counts.more += fold.rows[i].times;
        }
    }
    json_close_array(writer);
    put_count(writer, "loading", counts.loading);
    put_count(writer, "more", counts.more);
    put_count(writer, "lost", effects->gaps);
    return counts.shown[false] > 0 || effects->gaps > 0;
}

static void put_flag(struct json_writer *writer, const struct json *finding)
{
    static const char *const keys[] = { "severity", "rule" };

    json_open_array(writer, NULL);
    for (size_t i = 0; i < COUNT(keys); i++) {
        AUTO_FREE char *word = wording_of(json_member(finding, keys[i]), 64);
        json_put_string(writer, NULL, word ? word : "");
    }
    json_close_array(writer);
}

static void begin_entry(struct timeline *timeline, int64_t seq, int64_t wall, struct span name)
{
    timeline->last_wall = wall > timeline->last_wall ? wall : timeline->last_wall;
    buffer_clear(&timeline->text);
    timeline->writer = (struct json_writer){ .out = &timeline->text };
    json_open_object(&timeline->writer, NULL);
    json_put_integer(&timeline->writer, "t", (int64_t)timeline->place);
    json_put_integer(&timeline->writer, "s", seq);
    if (wall != CLOCK_NEVER)
        json_put_integer(&timeline->writer, "w", wall / NS_PER_MS);
    put_text(&timeline->writer, "n", name, 256);
}

static void end_entry(struct timeline *timeline, bool is_notable)
{
    struct buffer *out = &timeline->sink->text;
    json_close_object(&timeline->writer);
    if (timeline->bytes > (is_notable ? ALL_BYTES_MAX : ORDINARY_BYTES_MAX)) {
        timeline->left_out++;
        return;
    }
    size_t before = out->size;
    buffer_append_string(out, timeline->bytes > 0 ? ",\n" : "\n");
    escape_script_json(out, buffer_span(&timeline->text));
    timeline->bytes += out->size - before;
    sink_drain(timeline->sink);
}

static void put_answer(struct timeline *timeline, const struct call *call)
{
    AUTO(buffer_free) struct buffer answer = { 0 };
    answer_append_summary(call->reply, &answer);
    AUTO_FREE char *safe = wording_safe_lines(buffer_span(&answer), timeline->text_bytes);
    json_put_string(&timeline->writer, "r", safe);
}

static void on_call(void *context, const struct call *call)
{
    struct timeline *timeline = context;
    struct json_writer *writer = &timeline->writer;
    size_t flags;
    const struct citation *citations = exhibit_citations(timeline->exhibit, call->seq, &flags);
    begin_entry(timeline, call->seq, call->imported ? CLOCK_NEVER : call->wall, call->tool);
    json_put_string(writer, "o", outcome_name(call->outcome));
    if (call->reason[0])
        put_text(writer, "why", span_of(call->reason), sizeof(call->reason));
    call_put_elapsed(writer, "d", call);
    put_text(writer, "a", call->arguments, timeline->text_bytes);
    put_answer(timeline, call);
    bool is_troubled = put_effects(timeline, &call->effects, call->arguments);
    if (flags > 0) {
        json_open_array(writer, "f");
        for (size_t i = 0; i < size_min(flags, FLAGS_MAX); i++)
            put_flag(writer, citations[i].finding);
        json_close_array(writer);
    }
    end_entry(timeline, is_troubled || flags > 0 || call->outcome != OUTCOME_OK);
}

static void on_phase(void *context, enum phase phase, const struct effects *effects)
{
    struct timeline *timeline = context;
    const struct exhibit *exhibit = timeline->exhibit;
    AUTO(effect_batch_free) struct effect_batch first = { .of = effects };
    while (effect_batch_next(&first) && first.count == 0)
        continue;
    if (first.count == 0)
        return;
    begin_entry(timeline, first.items[0].seq, first.items[0].wall, span_of(phase_name(phase)));
    put_effects(timeline, effects, span_of(""));
    json_open_array(&timeline->writer, "f");
    for (size_t i = 0, flags = 0; i < exhibit->citation_count && flags < FLAGS_MAX; i++) {
        if (!json_text_is(json_member(exhibit->citations[i].finding, "phase"), phase_name(phase)))
            continue;
        put_flag(&timeline->writer, exhibit->citations[i].finding);
        flags++;
    }
    json_close_array(&timeline->writer);
    end_entry(timeline, true);
}

static void on_record(void *context, const struct trace_record *record)
{
    struct timeline *timeline = context;
    if (!json_text_is(record->type, "change") || timeline->change_count++ >= EFFECTS_MOST)
        return;
    struct json_writer writer = { &timeline->changes, .after_value = timeline->change_count > 1 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span target = span_of("");
    json_open_array(&writer, NULL);
    put_text(&writer, NULL, json_text(json_member(record->fields, "kind"), &scratch), 16);
    json_member_bytes(record->fields, "target", &scratch, &target);
    put_text(&writer, NULL, target, TARGET_BYTES);
    json_put_integer(&writer, NULL, 0);
    json_put_integer(&writer, NULL, 1);
    json_put_integer(&writer, NULL, timeline->last_change = record->seq);
    put_text(&writer, NULL, json_text(json_member(record->fields, "zone"), &scratch), 16);
    json_close_array(&writer);
}

/* They have no time of their own, and get that of the last entry before them. */
static void put_changes(struct timeline *timeline)
{
    size_t count = timeline->change_count;
    if (count > 0) {
        begin_entry(timeline, timeline->last_change, timeline->last_wall, span_of("changes"));
        json_open_array(&timeline->writer, "e");
        json_put_source(&timeline->writer, NULL, buffer_span(&timeline->changes));
        json_close_array(&timeline->writer);
        put_count(&timeline->writer, "more", count - size_min(count, EFFECTS_MOST));
        end_entry(timeline, true);
    }
    buffer_clear(&timeline->changes);
    timeline->change_count = 0;
    timeline->last_wall = 0;
}

static size_t share(size_t whole, size_t calls, size_t least, size_t most)
{
    size_t part = size_min(whole / (calls ? calls : 1), most);
    return part > least ? part : least;
}

static void write_tail(const struct timeline *timeline, const struct exhibits *exhibits)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = { .out = &text, .after_value = true };
    json_close_array(&writer);
    json_put_integer(&writer, "leftOut", (int64_t)timeline->left_out);
    json_open_array(&writer, "traces");
    for (size_t i = 0; i < exhibits->count; i++)
        put_text(&writer, NULL, span_of(exhibits->items[i].name), 128);
    json_close_array(&writer);
    json_close_object(&writer);
    escape_script_json(&timeline->sink->text, buffer_span(&text));
}

bool entries_write(const struct report *report, struct sink *sink, struct error *err)
{
    const struct exhibits *exhibits = &report->exhibits;
    struct timeline timeline = {
        .sink = sink,
        .text_bytes = share(TEXT_BYTES_SHARED, exhibits->calls, TEXT_BYTES_LEAST, TEXT_BYTES_MOST),
        .effects_most = share(EFFECTS_SHARED, exhibits->calls, EFFECTS_LEAST, EFFECTS_MOST),
    };
    struct json_writer head = { .out = &sink->text };
    struct call_listener listener = { &timeline, .ended = on_call, .phase = on_phase };
    bool walked = true;
    json_open_object(&head, NULL);
    json_open_array(&head, "entries");
    for (; walked && timeline.place < exhibits->count; timeline.place++) {
        timeline.exhibit = &exhibits->items[timeline.place];
        walked = exhibit_walk(timeline.exhibit, listener, on_record, err);
        put_changes(&timeline);
    }
    write_tail(&timeline, exhibits);
    buffer_free(&timeline.text);
    buffer_free(&timeline.changes);
    return walked;
}
