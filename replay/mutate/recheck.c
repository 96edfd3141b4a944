#include "replay/mutate/recheck.h"

#include "common/memory.h"
#include "replay/calls/masked.h"

struct result {
    enum truth truth;
    uint64_t reading; /* What its judged checks read. */
};

static struct result result_of(const struct recheck *recheck, size_t oracle,
                               const struct subject *call)
{
    struct hearing hearing = { 0 };
    enum truth truth =
        oracle_hear(&recheck->evaluation->oracles[oracle], recheck->transcript, call, &hearing)
            .truth;
    return (struct result){ truth, hearing.reading };
}

static bool stands(struct result result)
{
    return result.truth == TRUTH_PASS || (result.truth == TRUTH_NOT_CHECKED && result.reading != 0);
}

/* Whether an oracle that stood now fails. */
static bool falls(struct recheck *recheck, struct result before, struct result after)
{
    recheck->needs_judge |=
        stands(before) && after.truth == TRUTH_NOT_CHECKED && after.reading != before.reading;
    return stands(before) && after.truth == TRUTH_FAIL;
}

/* The oracles that can see a call, in the evaluation's order. */
struct audience {
    size_t *oracles;
    size_t count;
};

static void admit(struct audience *audience, size_t oracle)
{
    if (audience->count == 0 || audience->oracles[audience->count - 1] != oracle)
        *ARRAY_PUSH(audience->oracles, audience->count) = oracle;
}

static struct audience *audience_of_all(const struct recheck *recheck)
{
    return &recheck->audiences[recheck->transcript->count];
}

static void follow(struct recheck *recheck, const struct reference *reference, size_t oracle)
{
    const struct transcript *transcript = recheck->transcript;
    size_t slot = reference->origin == ORIGIN_STEP ? transcript->stepped[reference->index].slot
        : reference->origin == ORIGIN_NUMBER       ? transcript->numbered[reference->index].slot
                                                   : SLOT_NONE;
    if (slot != SLOT_NONE)
        admit(&recheck->audiences[slot], oracle);
    if (reference->origin == ORIGIN_CALLS)
        admit(audience_of_all(recheck), oracle);
}

static void follow_check(struct recheck *recheck, const struct check *check, size_t oracle)
{
    for (size_t i = 0; i < check->part_count; i++)
        follow_check(recheck, &check->parts[i], oracle);
    follow(recheck, &check->at, oracle);
    follow(recheck, &check->other, oracle);
}

void recheck_start(struct recheck *recheck)
{
    size_t count = recheck->evaluation->oracle_count;
    recheck->before = memory_new(count + 1, sizeof(struct result));
    recheck->watchers = memory_new(count + 1, sizeof(size_t));
    recheck->caught = memory_new(count + 1, sizeof(void *));
    recheck->audiences = memory_new(recheck->transcript->count + 1, sizeof(struct audience));
    for (size_t i = 0; i < count; i++) {
        const struct oracle *oracle = &recheck->evaluation->oracles[i];
        if (oracle->tool) {
            admit(audience_of_all(recheck), i);
        } else {
            recheck->before[i] = result_of(recheck, i, NULL);
            follow_check(recheck, &oracle->check, i);
        }
    }
}

static size_t first_of(struct audience audience)
{
    return audience.count > 0 ? audience.oracles[0] : SIZE_MAX;
}

static void pass_by(struct audience *audience, size_t oracle)
{
    if (first_of(*audience) == oracle)
        *audience = (struct audience){ audience->oracles + 1, audience->count - 1 };
}

void recheck_focus(struct recheck *recheck, size_t slot)
{
    const struct subject *call = recheck->transcript->calls[slot];
    struct audience own = recheck->audiences[slot], shared = *audience_of_all(recheck);
    recheck->slot = slot;
    recheck->watcher_count = 0;
    while (own.count + shared.count > 0) {
        size_t oracle = size_min(first_of(own), first_of(shared));
        pass_by(&own, oracle);
        pass_by(&shared, oracle);
        if (recheck->evaluation->oracles[oracle].tool)
            recheck->before[oracle] = result_of(recheck, oracle, call);
        if (stands(recheck->before[oracle]))
            recheck->watchers[recheck->watcher_count++] = oracle;
    }
    twins_free(&recheck->twins);
    if (recheck->watcher_count > 0)
        twins_find(&recheck->twins, subject_value(call, FIELD_RESPONSE));
}

static void note_catch(struct recheck *recheck, size_t oracle)
{
    recheck->caught[recheck->caught_count++] = recheck->evaluation->oracles[oracle].id;
}

/* `place` lies in a body. A pointer from an element stays within its list, which has its own. */
static bool points_near(struct recheck *recheck, const struct reference *reference,
                        struct span place)
{
    if (!reference->target || reference->starts_at_value)
        return false;
    if (reference->target != TARGET_VALUE || reference->field != FIELD_BODY)
        return reference->target != TARGET_VALUE || reference->field > FIELD_BODY;
    buffer_clear(&recheck->read);
    reference_append_place(reference, NULL, &recheck->read);
    struct span read = buffer_span(&recheck->read);
    return pointer_within(read, place) || pointer_within(place, read);
}

static bool looks_near(struct recheck *recheck, const struct check *check, struct span place)
{
    for (size_t i = 0; i < check->part_count; i++)
        if (looks_near(recheck, &check->parts[i], place))
            return true;
    bool only_combines = check->op && !check->op->targets;
    return (!only_combines && points_near(recheck, &check->at, place))
        || points_near(recheck, &check->other, place);
}

/*
 * Writing and reading an altered reply takes as long as the reply is, and most alterations of a
 * long one lie where no oracle looks. Only structuredContent is sure to change nowhere else.
 */
static bool may_be_seen(struct recheck *recheck, enum alteration kind, struct span pointer)
{
    const struct subject *call = recheck->transcript->calls[recheck->slot];
    struct span place = alteration_reach(kind, pointer);
    if (place.size == 0 || !reply_structure(subject_value(call, FIELD_RESPONSE)))
        return recheck->watcher_count > 0;
    for (size_t i = 0; i < recheck->watcher_count; i++)
        if (looks_near(recheck, &recheck->evaluation->oracles[recheck->watchers[i]].check, place))
            return true;
    return false;
}

bool recheck_catches(struct recheck *recheck, enum alteration kind, struct span pointer)
{
    struct subject **slot = &recheck->transcript->calls[recheck->slot];
    struct subject *call = *slot;
    recheck->caught_count = 0;
    recheck->needs_judge = false;
    if (!may_be_seen(recheck, kind, pointer))
        return false;
    buffer_clear(&recheck->reply);
    alter_reply(subject_value(call, FIELD_RESPONSE), subject_value(call, FIELD_BODY),
                &recheck->twins, kind, pointer, &recheck->reply);
    const struct json *reply = json_parse(&recheck->reader, buffer_span(&recheck->reply));
    if (!reply)
        return false;
    subject_reanswer(&recheck->altered, call, reply, recheck->evaluation->steps.fields);

    *slot = &recheck->altered;
    for (size_t i = 0; i < recheck->watcher_count; i++)
        if (!(recheck->stops_early && recheck->caught_count > 0)
            && falls(recheck, recheck->before[recheck->watchers[i]],
                     result_of(recheck, recheck->watchers[i], *slot)))
            note_catch(recheck, recheck->watchers[i]);
    *slot = call;
    return recheck->caught_count > 0;
}

/* It borrows everything, and is not to be freed. */
static struct subject answered_like(const struct subject *call, const struct subject *model)
{
    struct subject copy = *call;
    copy.outcome = model->outcome;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (field == FIELD_OUTCOME || field >= FIELD_BODY)
            copy.fields[field] = model->fields[field];
    return copy;
}

bool recheck_catches_alike(struct recheck *recheck, const struct subject *model,
                           const size_t *slots, size_t count)
{
    struct subject **calls = recheck->transcript->calls;
    AUTO_FREE struct subject *copies = memory_new(count + 1, sizeof(struct subject));
    AUTO_FREE struct subject **originals = memory_new(count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        originals[i] = calls[slots[i]];
        copies[i] = answered_like(originals[i], model);
        calls[slots[i]] = &copies[i];
    }
    recheck->caught_count = 0;
    recheck->needs_judge = false;
    for (size_t oracle = 0; oracle < recheck->evaluation->oracle_count; oracle++) {
        bool per_call = recheck->evaluation->oracles[oracle].tool != NULL;
        bool fails =
            !per_call && falls(recheck, recheck->before[oracle], result_of(recheck, oracle, NULL));
        for (size_t i = 0; per_call && i < count && !fails; i++)
            fails = falls(recheck, result_of(recheck, oracle, originals[i]),
                          result_of(recheck, oracle, &copies[i]));
        if (fails)
            note_catch(recheck, oracle);
    }
    for (size_t i = 0; i < count; i++)
        calls[slots[i]] = originals[i];
    return recheck->caught_count > 0;
}

void recheck_free(struct recheck *recheck)
{
    for (size_t i = 0; recheck->audiences && i <= recheck->transcript->count; i++)
        free(recheck->audiences[i].oracles);
    free(recheck->audiences);
    free(recheck->before);
    free(recheck->watchers);
    free(recheck->caught);
    twins_free(&recheck->twins);
    buffer_free(&recheck->reply);
    buffer_free(&recheck->read);
    json_reader_free(&recheck->reader);
    subject_free(&recheck->altered);
}
