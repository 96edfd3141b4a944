#include "replay/mutate/answers.h"

#include "common/digest.h"
#include "common/memory.h"
#include "common/text.h"
#include "replay/mutate/recheck.h"
#include "replay/order.h"

/* Each mutant's reply is written and read anew. This many bytes of that are shared by the calls. */
#define WORK_MAX (512 * MIB)
#define WORK_PER_CALL_SEEN ((size_t)64)

#define ID_PART_MAX ((size_t)120)
#define DEPTH_MAX ((size_t)64)

/* Takes `wanted` of the `left` things that are yet to be offered, each with the same chance. */
struct draw {
    size_t left;
    size_t wanted;
};

struct engine {
    const struct answer_mutation *mutation;
    struct recheck recheck;
    struct answer_tally tally;
    uint64_t random;

    const struct subject *call;
    bool counting; /* The first pass only raises `draw.left`. */
    struct draw draw;
    struct buffer pointer;
    struct buffer id;
    struct buffer after;
};

static bool draw_next(struct engine *engine, struct draw *draw)
{
    /* Knuth's MMIX generator, of which only the high bits are good. */
    engine->random = engine->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    bool taken = draw->wanted > 0 && (engine->random >> 24) % draw->left < draw->wanted;
    draw->left--;
    draw->wanted -= taken;
    return taken;
}

static void append_id_part(struct buffer *id, struct span part)
{
    text_append_brief(id, part, ID_PART_MAX);
    if (part.size <= ID_PART_MAX)
        return;
    struct digest digest = digest_of(part);
    buffer_format(id, "%.12s", digest_format(&digest).hex);
}

static void report(struct engine *engine, struct answer_mutant mutant)
{
    struct buffer *id = &engine->id;
    buffer_clear(id);
    if (mutant.call->step_id)
        append_id_part(id, span_of(mutant.call->step_id));
    else
        buffer_format(id, "call-%zu", mutant.call->number);
    buffer_append_byte(id, ':');
    buffer_append_string(id, alteration_name(mutant.kind));
    if (mutant.pointer.size > 0)
        buffer_append_byte(id, ':');
    append_id_part(id, mutant.pointer);

    mutant.id = buffer_string(id);
    mutant.caught_by = engine->recheck.caught;
    mutant.caught_count = engine->recheck.caught_count;
    mutant.needs_judge = engine->recheck.needs_judge;
    engine->tally.made++;
    engine->tally.caught += mutant.caught_count > 0;
    if (engine->mutation->visit)
        engine->mutation->visit(engine->mutation->context, &mutant);
}

/* `next` is the record that a reordering brings to this place. */
static void offer(struct engine *engine, enum alteration kind, const struct json *value,
                  const struct json *next)
{
    engine->draw.left += engine->counting;
    if (engine->counting || !draw_next(engine, &engine->draw))
        return;
    struct buffer *after = &engine->after;
    buffer_clear(after);
    if (kind == ALTER_ERROR_TO_SUCCESS)
        buffer_append_string(after, "\"ok\"");
    else if (kind == ALTER_REORDER_RECORDS || kind == ALTER_REPEAT_RECORD)
        buffer_append(after, json_source(next ? next : value));
    else if (kind == alteration_of_value(value))
        alteration_append_value(kind, value, after);

    recheck_catches(&engine->recheck, kind, buffer_span(&engine->pointer));
    report(engine,
           (struct answer_mutant){
               .kind = kind,
               .call = engine->call,
               .field = kind == ALTER_ERROR_TO_SUCCESS ? FIELD_OUTCOME : FIELD_BODY,
               .pointer = buffer_span(&engine->pointer),
               .before = json_source(kind == ALTER_REPEAT_RECORD ? NULL : value),
               .after = buffer_span(after),
           });
}

static bool differ(const struct variation *variation, const struct json *a, const struct json *b)
{
    struct deviation deviation = { 0 };
    bool found = variation_exceeded(variation, a, b, &deviation);
    buffer_free(&deviation.pointer);
    return found;
}

static void offer_record(struct engine *engine, const struct json *list,
                         const struct variation *variation, const struct json *record, size_t index)
{
    const struct json *next = json_next(list, record);
    offer(engine, ALTER_DROP_RECORD, record, NULL);
    offer(engine, ALTER_REPEAT_RECORD, record, NULL);
    if (next && !variation_reaches(variation, VARIES_ORDER)
        && differ(variation_part(variation, NULL, index), record, next))
        offer(engine, ALTER_REORDER_RECORDS, record, next);
}

static void offer_within(struct engine *engine, const struct json *value,
                         const struct variation *variation, size_t depth)
{
    if (depth > DEPTH_MAX || !variation_leaves_substance(variation, value, depth == 0))
        return;
    if (alteration_of_value(value) != ALTER_NONE)
        offer(engine, alteration_of_value(value), value, NULL);
    size_t size = engine->pointer.size, index = 0;
    JSON_EACH (item, value) {
        const struct json *key = json_is(value, JSON_OBJECT) ? item : NULL;
        const struct json *part = key ? json_value_of(key) : item;
        const struct variation *inner = variation_part(variation, key, index);
        if (!engine->counting)
            pointer_append_part(&engine->pointer, key, index);
        if (key && !(inner && inner->masked) && variation_leaves_substance(inner, part, false))
            offer(engine, ALTER_DROP_FIELD, part, NULL);
        if (!key && !(variation && variation->masked))
            offer_record(engine, value, variation, part, index);
        offer_within(engine, part, inner, depth + 1);
        engine->pointer.size = size;
        index++;
    }
}

/* What the proxy answered, and an outcome that varies, say nothing of the oracles. */
static bool is_alterable(const struct varying *varying, const struct subject *call)
{
    return (call->outcome == OUTCOME_OK || call->outcome == OUTCOME_ERROR)
        && subject_value(call, FIELD_RESPONSE) && subject_value(call, FIELD_OUTCOME)
        && !varying_of(varying, call, FIELD_OUTCOME);
}

/* An error's words are no promise, so only the error itself is taken away. */
static void offer_call(struct engine *engine, const struct subject *call)
{
    const struct varying *varying = engine->mutation->varying;
    engine->call = call;
    if (!is_alterable(varying, call))
        return;
    if (call->outcome == OUTCOME_ERROR)
        offer(engine, ALTER_ERROR_TO_SUCCESS, subject_value(call, FIELD_OUTCOME), NULL);
    else
        offer_within(engine, subject_value(call, FIELD_BODY), varying_of(varying, call, FIELD_BODY),
                     0);
}

static int compare_tools(const void *left, const void *right, void *transcript)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const struct subject *first = ((const struct transcript *)transcript)->calls[a];
    const struct subject *second = ((const struct transcript *)transcript)->calls[b];
    int order = span_compare(buffer_span(&first->tool), buffer_span(&second->tool));
    if (order == 0)
        order = ORDER(first->trace, second->trace);
    return order != 0 ? order : ORDER(a, b);
}

/* The calls of one tool all get the first one's answer, where that changes any. */
static void offer_alike(struct engine *engine, const size_t *slots, size_t count)
{
    struct subject *const *calls = engine->mutation->transcript->calls;
    const struct subject *model = calls[slots[0]];
    AUTO(answer_change_free) struct answer_change change = { 0 };
    size_t i = 1;
    while (i < count
           && !varying_call_changed(engine->mutation->varying, calls[slots[i]], model, &change))
        i++;
    engine->tally.possible += i < count;
    if (i >= count || engine->draw.wanted == 0)
        return;
    engine->draw.wanted--;
    recheck_catches_alike(&engine->recheck, model, slots + 1, count - 1);
    report(engine,
           (struct answer_mutant){ .kind = ALTER_ANSWER_ALIKE,
                                   .call = change.call,
                                   .field = change.field,
                                   .pointer = span_of(""),
                                   .before = json_source(subject_value(change.call, change.field)),
                                   .after = json_source(subject_value(model, change.field)) });
}

static void offer_tools(struct engine *engine)
{
    struct transcript *transcript = engine->mutation->transcript;
    AUTO_FREE size_t *slots = memory_new(transcript->count + 1, sizeof(size_t));
    size_t count = 0;
    for (size_t slot = 0; slot < transcript->count; slot++)
        if (is_alterable(engine->mutation->varying, transcript->calls[slot])
            && !transcript->calls[slot]->tool_masked)
            slots[count++] = slot;
    qsort_r(slots, count, sizeof(size_t), compare_tools, transcript);
    for (size_t start = 0, end = 0; start < count; start = end) {
        const struct subject *first = transcript->calls[slots[start]];
        while (end < count && transcript->calls[slots[end]]->trace == first->trace
               && span_equals(buffer_span(&transcript->calls[slots[end]]->tool),
                              buffer_span(&first->tool)))
            end++;
        offer_alike(engine, slots + start, end - start);
    }
}

static size_t total_at(const struct draw *draws, size_t count, size_t level)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += size_min(draws[i].wanted, level);
    return total;
}

/* Cuts every call's share to one level, and draws lots for what is then left over. */
static void share_out(struct engine *engine, struct draw *draws, size_t count, size_t most)
{
    if (total_at(draws, count, most + 1) <= most)
        return;
    size_t level = 0;
    for (size_t step = (size_t)1 << 40; step > 0; step /= 2)
        if (total_at(draws, count, level + step) <= most)
            level += step;
    size_t given = total_at(draws, count, level);
    struct draw lots = { total_at(draws, count, level + 1) - given, most - given };
    for (size_t i = 0; i < count; i++)
        if (draws[i].wanted > level)
            draws[i].wanted = level + draw_next(engine, &lots);
}

static struct draw count_mutants(struct engine *engine, const struct subject *call)
{
    const struct transcript *transcript = engine->mutation->transcript;
    size_t cost = json_source(subject_value(call, FIELD_RESPONSE)).size + 1;
    if (engine->mutation->evaluation->steps.reads_all_calls)
        cost += transcript->count * WORK_PER_CALL_SEEN;
    engine->draw = (struct draw){ 0 };
    offer_call(engine, call);
    engine->tally.possible += engine->draw.left;
    return (struct draw){ engine->draw.left,
                          size_min(engine->draw.left, 1 + WORK_MAX / transcript->count / cost) };
}

struct answer_tally answers_mutate(const struct answer_mutation *mutation)
{
    struct transcript *transcript = mutation->transcript;
    size_t most = mutation->most ? size_min(mutation->most, UINT32_MAX) : ANSWER_MUTANTS_DEFAULT;
    struct engine engine = {
        .mutation = mutation,
        .recheck = { .evaluation = mutation->evaluation, .transcript = transcript },
        .random = mutation->seed,
        .draw = { .wanted = (most + 1) / 2 },
    };
    recheck_start(&engine.recheck);
    offer_tools(&engine);

    AUTO_FREE struct draw *draws = memory_new(transcript->count + 1, sizeof(struct draw));
    engine.counting = true;
    for (size_t slot = 0; slot < transcript->count; slot++)
        draws[slot] = count_mutants(&engine, transcript->calls[slot]);
    share_out(&engine, draws, transcript->count, most - engine.tally.made);

    engine.counting = false;
    for (size_t slot = 0; slot < transcript->count; slot++) {
        if (draws[slot].wanted == 0)
            continue;
        engine.draw = draws[slot];
        recheck_focus(&engine.recheck, slot);
        offer_call(&engine, transcript->calls[slot]);
    }
    recheck_free(&engine.recheck);
    buffer_free(&engine.pointer);
    buffer_free(&engine.id);
    buffer_free(&engine.after);
    return engine.tally;
}
