#include "replay/rerun/diff.h"

#include "common/json/pointer.h"
#include "common/json/reader.h"
#include "common/memory.h"
#include "replay/calls/masked.h"

/* The format lists no more masked places than this. A longer list masks everything. */
#define MASKED_PLACES_MAX ((size_t)64)

/* How a reply was sent, and by which version. */
static const char *const envelope[] = {
    "/result/resultType",
    "/result/_meta/io.modelcontextprotocol~1serverInfo",
    "/result/_meta/io.modelcontextprotocol~1related-task",
};

struct walk {
    struct diff *diff;
    struct buffer at;
    const struct json *masked[2];
    bool in_text; /* Inside a string that holds JSON. */
};

void diff_ignore(struct list *ignored, const char *pointer)
{
    static const char *const starts[] = { "", "/result", "/result/structuredContent",
                                          "/result/content/*/text" };
    for (size_t i = 0; i < COUNT(starts); i++)
        list_take(ignored, string_format("%s%s", starts[i], pointer));
}

static bool pointer_matches(struct span pointer, struct span pattern)
{
    struct span step, wanted;
    while (span_split(&pattern, '/', &wanted))
        if (!span_split(&pointer, '/', &step)
            || !(span_equals(step, wanted) || span_is(wanted, "*")))
            return false;
    return !span_split(&pointer, '/', &step);
}

static bool is_ignored(const struct walk *walk)
{
    struct span at = buffer_span(&walk->at);
    for (size_t i = 0; i < COUNT(envelope); i++)
        if (span_is(at, envelope[i]))
            return true;
    for (size_t i = 0; i < walk->diff->ignored->count; i++)
        if (pointer_matches(at, span_of(walk->diff->ignored->items[i])))
            return true;
    return false;
}

static void note_unchecked(struct diff *diff, struct span what, const char *why)
{
    if (diff->unchecked.count == DIFF_LISTED_MAX)
        return;
    AUTO_FREE char *note = string_format("%.*s: %s", (int)size_min(what.size, 400), what.data, why);
    list_unite(&diff->unchecked, note);
}

/* False where the difference is only counted. Otherwise the caller closes the object. */
static bool begin_difference(struct diff *diff, struct json_writer *writer, const char *in)
{
    if (diff->count++ >= DIFF_LISTED_MAX)
        return false;
    *writer = (struct json_writer){ .out = &diff->listed, .after_value = diff->count > 1 };
    json_open_object(writer, NULL);
    json_put_string(writer, "in", in);
    return true;
}

static void note_difference(struct diff *diff, const struct buffer *at, const struct json *before,
                            const struct json *after)
{
    struct json_writer writer;
    if (!begin_difference(diff, &writer, at ? "answer" : "effects"))
        return;
    if (at)
        json_put_text(&writer, "at", buffer_span(at));
    if (before)
        json_put_value(&writer, "before", before);
    if (after)
        json_put_value(&writer, "after", after);
    json_close_object(&writer);
}

static void compare(struct walk *walk, const struct json *before, const struct json *after);

static void compare_member(struct walk *walk, const struct json *key, const struct json *before,
                           const struct json *after)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t start = walk->at.size;
    json_pointer_append(&walk->at, json_text(key, &scratch));
    compare(walk, before, after);
    walk->at.size = start;
}

/* Either may be NULL. */
static void compare_objects(struct walk *walk, const struct json *before, const struct json *after)
{
    size_t old_count = json_count(before), count = old_count + json_count(after);
    AUTO_FREE const struct json **keys = memory_new(count, sizeof(const struct json *));
    json_sort_keys(before, keys);
    json_sort_keys(after, keys + old_count);
    for (size_t i = 0, j = old_count; i < old_count || j < count;) {
        int order = i == old_count ? 1 : -1;
        if (i < old_count && j < count)
            order = json_text_compare(keys[i], keys[j]);
        compare_member(walk, keys[order <= 0 ? i : j], order <= 0 ? json_value_of(keys[i]) : NULL,
                       order >= 0 ? json_value_of(keys[j]) : NULL);
        i += order <= 0;
        j += order >= 0;
    }
}

static void compare_arrays(struct walk *walk, const struct json *before, const struct json *after)
{
    size_t start = walk->at.size;
    const struct json *old = json_first(before), *new = json_first(after);
    for (size_t index = 0; old || new; index++) {
        buffer_format(&walk->at, "/%zu", index);
        compare(walk, old, new);
        walk->at.size = start;
        old = old ? json_next(before, old) : NULL;
        new = new ? json_next(after, new) : NULL;
    }
}

/* Many tools answer with JSON as text. Going into it lets one field be named, or ignored. */
static bool compare_texts(struct walk *walk, const struct json *before, const struct json *after)
{
    if (walk->in_text || !json_is(before, JSON_STRING) || !json_is(after, JSON_STRING))
        return false;
    AUTO(buffer_free) struct buffer old_text = { 0 };
    AUTO(buffer_free) struct buffer new_text = { 0 };
    AUTO(json_reader_free) struct json_reader old_reader = { 0 };
    AUTO(json_reader_free) struct json_reader new_reader = { 0 };
    const struct json *old = json_parse(&old_reader, json_text(before, &old_text));
    const struct json *new = json_parse(&new_reader, json_text(after, &new_text));
    if (json_type_of(old) < JSON_ARRAY || json_type_of(old) != json_type_of(new))
        return false;
    walk->in_text = true;
    compare(walk, old, new);
    walk->in_text = false;
    return true;
}

static void compare(struct walk *walk, const struct json *before, const struct json *after)
{
    struct span at = buffer_span(&walk->at);
    if (is_ignored(walk))
        return;
    if (masked_covers(walk->masked[0], at) || masked_covers(walk->masked[1], at)) {
        note_unchecked(walk->diff, at, "it is masked");
        return;
    }

    /* One era has a `_meta` where the other has none, with nothing in it but the envelope. */
    bool is_meta = span_is(at, "/result/_meta");
    if ((json_is(before, JSON_OBJECT) || (is_meta && !before))
        && (json_is(after, JSON_OBJECT) || (is_meta && !after)))
        compare_objects(walk, before, after);
    else if (json_is(before, JSON_ARRAY) && json_is(after, JSON_ARRAY))
        compare_arrays(walk, before, after);
    else if (!json_same(before, after) && !compare_texts(walk, before, after))
        note_difference(walk->diff, &walk->at, before, after);
}

static void compare_replies(struct diff *diff, const struct json *before, const struct json *after)
{
    struct walk walk = {
        .diff = diff, .masked = { json_member(before, "masked"), json_member(after, "masked") }
    };
    const struct json *old = json_member(before, "reply"), *new = json_member(after, "reply");
    struct span root = span_of("");
    if (json_count(walk.masked[0]) > MASKED_PLACES_MAX || masked_covers(walk.masked[0], root)
        || masked_covers(walk.masked[1], root)) {
        note_unchecked(diff, span_of("the answer"), "it is masked");
        return;
    }
    static const char *const parts[] = { "result", "error" };
    for (size_t i = 0; i < COUNT(parts); i++) {
        walk.at.size = 0;
        buffer_format(&walk.at, "/%s", parts[i]);
        if (json_member(old, parts[i]) || json_member(new, parts[i]))
            compare(&walk, json_member(old, parts[i]), json_member(new, parts[i]));
    }
    buffer_free(&walk.at);
}

void diff_answers(struct diff *diff, struct side before, struct side after)
{
    bool had_end = before.outcome != OUTCOME_CANCELLED && before.outcome != OUTCOME_UNANSWERED;
    struct json_writer writer;
    if (had_end && before.outcome != after.outcome && begin_difference(diff, &writer, "outcome")) {
        json_put_string(&writer, "before", outcome_name(before.outcome));
        json_put_string(&writer, "after", outcome_name(after.outcome));
        json_close_object(&writer);
    }
    if (!json_member(before.facts, "reply") || before.outcome == OUTCOME_TIMEOUT)
        note_unchecked(diff, span_of("the answer"), "the recording has none");
    else if (json_member(after.facts, "reply"))
        compare_replies(diff, before.facts, after.facts);
    else
        note_unchecked(diff, span_of("the answer"), "the rerun has none");
}

/* Moves on through a sorted list, up to the wanted item. Returns whether it is there. */
static bool reach(const struct json *list, const struct json **cursor, const struct json *wanted)
{
    while (*cursor && span_compare(json_source(*cursor), json_source(wanted)) < 0)
        *cursor = json_next(list, *cursor);
    return *cursor && span_equals(json_source(*cursor), json_source(wanted));
}

/* Notes what one footprint surely has, and the other surely lacks. */
static void note_missing(struct diff *diff, const struct json *from, const struct json *other,
                         bool from_is_before)
{
    const struct json *incomplete = json_member(other, "incomplete");
    if (incomplete || !other) {
        AUTO_FREE char *why = json_copy_text(incomplete);
        note_unchecked(diff, span_of("effects"), why ? why : "there is no record of them");
        return;
    }
    const struct json *sure = json_member(other, "sure"), *shared = json_member(other, "shared");
    const struct json *in_sure = json_first(sure), *in_shared = json_first(shared);
    const struct json *effects = json_member(from, "sure");
    JSON_EACH (effect, effects)
        if (!reach(sure, &in_sure, effect) && !reach(shared, &in_shared, effect))
            note_difference(diff, NULL, from_is_before ? effect : NULL,
                            from_is_before ? NULL : effect);
}

void diff_effects(struct diff *diff, const struct json *before, const struct json *after)
{
    note_missing(diff, json_member(before, "effects"), json_member(after, "effects"), true);
    note_missing(diff, json_member(after, "effects"), json_member(before, "effects"), false);
}

void diff_free(struct diff *diff)
{
    buffer_free(&diff->listed);
    list_free(&diff->unchecked);
}
