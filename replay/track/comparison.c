#include "replay/track/comparison.h"

#include "common/json/difference.h"
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/score/observation.h"
#include "replay/score/ruleset.h"
#include "replay/score/sheet.h"
#include "replay/track/contest.h"

#define COMPARISON_FORMAT 1

/* The items of a list, to be found by the text of one member. */
struct index {
    struct entry {
        const struct json *name;
        const struct json *item;
    } * entries;
    size_t count;
};

static int compare_entries(const void *left, const void *right)
{
    return json_text_compare(((const struct entry *)left)->name,
                             ((const struct entry *)right)->name);
}

static struct index index_by(const struct json *list, const char *key)
{
    struct index index = { memory_new(json_count(list) + 1, sizeof(struct entry)), 0 };
    JSON_EACH (item, list)
        if (json_is(json_member(item, key), JSON_STRING))
            index.entries[index.count++] = (struct entry){ json_member(item, key), item };
    qsort(index.entries, index.count, sizeof(struct entry), compare_entries);
    return index;
}

static const struct json *index_find(const struct index *index, const struct json *name)
{
    const struct entry *found = json_is(name, JSON_STRING)
        ? bsearch(&(struct entry){ name, NULL }, index->entries, index->count, sizeof(struct entry),
                  compare_entries)
        : NULL;
    return found ? found->item : NULL;
}

static void index_free(struct index *index)
{
    free(index->entries);
}

struct moves {
    struct json_writer *writer;
    size_t count;
    const struct json *calls[2];
};

static void note_move(struct moves *moves, const char *part, struct span pointer,
                      const struct json *before, const struct json *after)
{
    if (moves->count++ >= COMPARISON_LISTED_MAX)
        return;
    json_open_object(moves->writer, NULL);
    json_put_value(moves->writer, "call", json_member(moves->calls[!moves->calls[0]], "call"));
    json_put_string(moves->writer, "in", part);
    if (pointer.size > 0)
        json_put_text(moves->writer, "at", span_head(pointer, EXCERPT_MAX));
    excerpt_put(moves->writer, "before", before);
    excerpt_put(moves->writer, "after", after);
    json_close_object(moves->writer);
}

/* Whether the way to a place passes a part that was left out as varying. */
static bool leads_into_varying(const struct json *value, struct span pointer)
{
    AUTO(buffer_free) struct buffer step = { 0 };
    while (value && !json_member(value, OBSERVATION_VARIES) && json_pointer_step(&pointer, &step)) {
        size_t index;
        value = json_is(value, JSON_ARRAY) && json_pointer_index(buffer_span(&step), &index)
            ? json_element(value, index)
            : json_member_named(value, buffer_span(&step));
    }
    return json_member(value, OBSERVATION_VARIES);
}

static void on_difference(void *context, struct span pointer, const struct json *before,
                          const struct json *after)
{
    struct moves *moves = context;
    if (!leads_into_varying(json_member(moves->calls[0], "answer"), pointer)
        && !leads_into_varying(json_member(moves->calls[1], "answer"), pointer))
        note_move(moves, "answer", pointer, before, after);
}

static bool holds(const struct json *list, const struct json *wanted)
{
    JSON_EACH (item, list)
        if (json_same(item, wanted))
            return true;
    return false;
}

static void compare_calls(struct moves *moves)
{
    const struct json *outcomes[2];
    const struct json *answers[2];
    const struct json *effects[2];
    for (size_t side = 0; side < 2; side++) {
        outcomes[side] = json_member(moves->calls[side], "outcome");
        answers[side] = json_member(moves->calls[side], "answer");
        effects[side] = json_member(moves->calls[side], "effects");
    }
    if (!moves->calls[0] || !moves->calls[1]) {
        note_move(moves, "call", span_of(""), outcomes[0], outcomes[1]);
        return;
    }
    if (outcomes[0] && outcomes[1] && !json_same(outcomes[0], outcomes[1]))
        note_move(moves, "outcome", span_of(""), outcomes[0], outcomes[1]);
    if (answers[0] && answers[1])
        json_difference(answers[0], answers[1], on_difference, moves);
    for (size_t side = 0; side < 2 && effects[0] && effects[1]; side++)
        JSON_EACH (effect, effects[side])
            if (moves->count < 2 * COMPARISON_LISTED_MAX && !holds(effects[!side], effect))
                note_move(moves, "effects", span_of(""), side ? NULL : effect,
                          side ? effect : NULL);
}

static void put_moves(struct json_writer *writer, const struct json *before,
                      const struct json *after)
{
    json_put_boolean(writer, "answersCompared", before && after);
    AUTO(index_free) struct index old = index_by(before, "call");
    AUTO(index_free) struct index new = index_by(after, "call");
    struct moves moves = { .writer = writer };
    json_open_array(writer, "moved");
    JSON_EACH (call, before ? after : NULL) {
        moves.calls[0] = index_find(&old, json_member(call, "call"));
        moves.calls[1] = call;
        compare_calls(&moves);
    }
    JSON_EACH (call, after ? before : NULL) {
        moves.calls[0] = call;
        moves.calls[1] = NULL;
        if (!index_find(&new, json_member(call, "call")))
            compare_calls(&moves);
    }
    json_close_array(writer);
    json_put_integer(writer, "movedCount", (int64_t)moves.count);
}

static bool is_good(const struct json *state)
{
    return json_text_is(state, "caught") || json_text_is(state, "passed-clean-control");
}

/* Automatic mutants come and go with the code, so only a declared one can be missed by its absence.
 */
static void put_probes(struct json_writer *writer, const struct json *before,
                       const struct json *after, struct list *regressions)
{
    AUTO(index_free) struct index new = index_by(after, "id");
    size_t listed = 0;
    json_open_array(writer, "probes");
    JSON_EACH (probe, before) {
        const struct json *kind = json_member(probe, "kind");
        const struct json *was = json_member(probe, "state");
        const struct json *is = json_member(index_find(&new, json_member(probe, "id")), "state");
        AUTO_FREE char *id = json_copy_text(json_member(probe, "id"));
        if (!id || !was || (is ? json_same(was, is) : !json_text_is(kind, "declared")))
            continue;
        if (is_good(was) && regressions->count < COMPARISON_LISTED_MAX)
            list_take(regressions,
                      json_text_is(kind, "clean")
                          ? string_copy("the clean control no longer passes")
                          : string_format("the mutant %s is no longer caught", id));
        if (listed++ >= COMPARISON_LISTED_MAX)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "id", id);
        json_put_value(writer, "before", was);
        json_put_source(writer, "after", is ? json_source(is) : span_of("\"absent\""));
        json_close_object(writer);
    }
    json_close_array(writer);
    json_put_integer(writer, "probesCount", (int64_t)listed);
}

static void put_uncompared(struct json_writer *writer, const struct json *before,
                           const struct json *after)
{
    int64_t old = 0, new = 0;
    json_to_integer(json_member(before, OBSERVATIONS_CUT), &old);
    json_to_integer(json_member(after, OBSERVATIONS_CUT), &new);
    json_put_integer(writer, "callsNotCompared", old > new ? old : new);
}

static void put_cause(struct json_writer *writer, const struct json *before,
                      const struct json *after)
{
    const struct json *servers[] = { json_member(before, "server"), json_member(after, "server") };
    AUTO(list_free) struct list rules = { 0 };
    ruleset_list_changes(json_member(before, "ruleset"), json_member(after, "ruleset"), &rules);
    json_put_list(writer, "rulesChanged", &rules);
    if (json_first(servers[0]) && json_first(servers[1]))
        json_put_boolean(writer, "serverChanged", !json_same(servers[0], servers[1]));
    else
        json_put_null(writer, "serverChanged");
}

void comparison_make(struct document *comparison, const struct json *before,
                     const struct json *after)
{
    const struct json *verdicts[] = { json_member(before, "verdict"),
                                      json_member(after, "verdict") };
    AUTO(list_free) struct list regressions = { 0 };
    struct json_writer writer = document_begin(comparison);
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", COMPARISON_FORMAT);
    json_open_object(&writer, "verdict");
    json_put_value(&writer, "before", verdicts[0]);
    json_put_value(&writer, "after", verdicts[1]);
    json_close_object(&writer);
    put_cause(&writer, before, after);
    put_probes(&writer, json_member(before, "probes"), json_member(after, "probes"), &regressions);
    contest_put(&writer, before, after, &regressions);
    put_moves(&writer, json_member(before, "observations"), json_member(after, "observations"));
    put_uncompared(&writer, before, after);
    if (regressions.count == 0 && json_text_is(verdicts[1], "FAIL")
        && !json_text_is(verdicts[0], "FAIL"))
        list_add(&regressions, "the verdict is now FAIL");
    json_put_boolean(&writer, "regression", regressions.count > 0);
    json_put_list(&writer, "regressions", &regressions);
    json_close_object(&writer);
    comparison->reader.wrapped = true;
    document_parse(comparison);
}
