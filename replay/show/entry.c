#include "replay/show/entry.h"

#include "common/clock.h"
#include "common/json/number.h"
#include "common/text.h"
#include "replay/show/fold.h"

#include <inttypes.h>

#define WORD_WIDTH 10
#define DETAIL_INDENT "              "
#define DETAIL_WIDTH ((size_t)86)
#define HEAD_BRIEF ((size_t)1000)

/* PATH_MAX: a path that the kernel could use is never cut. */
#define PATH_BRIEF ((size_t)4096)

enum tone outcome_tone(enum outcome outcome)
{
    if (outcome == OUTCOME_OK)
        return TONE_GOOD;
    return outcome == OUTCOME_CANCELLED || outcome == OUTCOME_UNANSWERED ? TONE_DOUBT : TONE_BAD;
}

static void append_word(struct buffer *out, enum tone tone, const char *word, size_t width)
{
    output_append_toned(out, tone, word);
    output_append_spaces(out, width - size_min(width, strlen(word)));
}

static void append_time(struct page *page, int64_t wall)
{
    if (page->imported) {
        buffer_append_string(&page->text, DETAIL_INDENT);
        return;
    }
    struct timestamp stamp = clock_format(wall);
    size_t day_size = sizeof(page->day) - 1;
    if (memcmp(page->day, stamp.text, day_size) != 0) {
        memcpy(page->day, stamp.text, day_size);
        buffer_format(&page->text, "\n%s, UTC\n", page->day);
    }
    stamp.text[strlen(stamp.text) - 1] = '\0';
    output_append_toned(&page->text, TONE_FAINT, stamp.text + day_size + 1);
    buffer_append_string(&page->text, "  ");
}

void entry_begin(struct page *page, int64_t wall, enum tone tone, const char *word)
{
    append_time(page, wall);
    append_word(&page->text, tone, word, WORD_WIDTH + 1);
}

static void begin_detail(struct buffer *out, enum tone tone, const char *word)
{
    buffer_append_string(out, DETAIL_INDENT "  ");
    append_word(out, tone, word, WORD_WIDTH - 1);
}

/* Appends `before` and a member's value, if the object has that member. */
static void append_member(struct buffer *out, const char *before, const struct json *object,
                          const char *name)
{
    const struct json *value = json_member(object, name);
    if (!value)
        return;
    buffer_append_string(out, before);
    output_append_value(out, value, HEAD_BRIEF);
}

/* Appends a list of names, on as many lines as they need. */
static void append_wrapped(struct buffer *out, const struct json *names)
{
    size_t line_start = out->size;
    JSON_EACH (name, json_is(names, JSON_ARRAY) ? names : NULL) {
        if (out->size > line_start && out->size - line_start + name->size > DETAIL_WIDTH) {
            buffer_append_string(out, "\n" DETAIL_INDENT);
            line_start = out->size;
        }
        buffer_append_string(out, out->size > line_start ? " " : "");
        output_append_value(out, name, DETAIL_WIDTH);
    }
}

static void append_imported(struct buffer *out, const struct json *header)
{
    const struct json *imported = json_member(header, "imported");
    const struct json *passed = json_member(imported, "passed");
    append_member(out, "\nimported      ", header, "time");
    append_member(out, " from ", imported, "file");
    append_member(out, ", entry ", imported, "entry");
    if (json_is(passed, JSON_BOOLEAN))
        buffer_format(out, "\noutcome       %s, as that file says",
                      json_is_true(passed) ? "passed" : "failed");
}

static void append_start(struct page *page, const struct json *header)
{
    struct buffer *out = &page->text;
    size_t limit = page->view->unfolded ? SIZE_MAX : HEAD_BRIEF;
    buffer_append_string(out, "\ncommand       ");
    output_append_command(out, json_member(header, "command"), limit);
    append_member(out, "\nstarted       ", header, "time");
    append_member(out, " by ", header, "user");
    append_member(out, " on ", header, "host");
    append_member(out, "\nworkspace     ", json_member(header, "workspace"), "path");
    append_member(out, ", ", json_member(header, "workspace"), "kind");
}

void entry_head(struct page *page, const struct json *header)
{
    struct buffer *out = &page->text;
    page->imported = json_member(header, "imported");
    output_append_toned(out, TONE_STRONG, "trace");
    append_member(out, "         ", header, "id");
    if (page->imported)
        append_imported(out, header);
    else
        append_start(page, header);
    if (json_first(json_member(header, "labels")))
        append_member(out, "\nlabels        ", header, "labels");
    append_member(out, "\nredacted      a copy of ", json_member(header, "redacted"), "source");
    if (page->imported) {
        buffer_append_string(out, "\nevidence      ");
        output_append_toned(out, TONE_DOUBT, "a transcript: times and effects are not known");
        buffer_append_string(out, "\n\n");
        return;
    }
    buffer_append_string(out, "\nprotections   ");
    append_wrapped(out, json_member(header, "protections"));
    if (!effects_are_traced(header)) {
        buffer_append_string(out, "\neffects       ");
        output_append_toned(out, TONE_DOUBT, "not traced: their absence here proves nothing");
    }
    buffer_append_byte(out, '\n');
}

static void append_words(struct page *page, const char *before, struct span words)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    buffer_append_string(&page->text, before);
    output_append_command(&page->text, json_parse(&reader, words), page_limit(page));
}

static void append_effect(struct page *page, const struct effect *effect, size_t times)
{
    struct buffer *out = &page->text;
    size_t path_limit = page->view->unfolded ? SIZE_MAX : PATH_BRIEF;
    begin_detail(out, effect->allowed ? TONE_PLAIN : TONE_BAD, effect_kind_name(effect->kind));
    text_append_brief(out, effect->target, path_limit);
    if (effect->source.size > 0) {
        buffer_append_string(out, "  from ");
        text_append_brief(out, effect->source, path_limit);
    }
    if (effect->via.size > 0) {
        buffer_append_string(out, "  via ");
        text_append_brief(out, effect->via, path_limit);
    }
    if (effect->argv.size > 0)
        append_words(page, "  as ", effect->argv);
    if (effect->truncated)
        output_append_toned(out, TONE_DOUBT, "  (cut short)");
    if (effect->tried.size > 0)
        append_words(page, "  after trying ", effect->tried);
    if (effect_failed(effect)) {
        buffer_append_string(out, "  failed: ");
        text_append_brief(out, (struct span){ effect->result.data + 1, effect->result.size - 2 },
                          page_limit(page));
    }
    if (times > 1)
        buffer_format(out, "  ×%zu", times);
    if (!effect->allowed)
        output_append_toned(out, TONE_BAD, effect->kind == EFFECT_DECOY ? "  OPENED" : "  REFUSED");
    if (effect->masked)
        output_append_toned(out, TONE_FAINT, "  (masked)");
    if (effect->shared)
        output_append_toned(out, TONE_FAINT, "  (shared)");
    buffer_append_byte(out, '\n');
    output_text(out);
}

static void append_count(struct buffer *out, enum tone tone, const char *word, uint64_t count,
                         const char *noun, const char *rest)
{
    if (count == 0)
        return;
    begin_detail(out, tone, word);
    buffer_format(out, "%" PRIu64 " %s%s %s\n", count, noun, text_plural(count), rest);
}

static void append_folded(struct page *page, const struct effect_batch *batch,
                          struct span arguments)
{
    AUTO(fold_free) struct fold fold = fold_effects(batch, arguments);
    for (size_t i = 0; i < fold.count; i++)
        append_effect(page, fold.rows[i].effect, fold.rows[i].times);
    append_count(&page->text, TONE_FAINT, "loading", fold.loading, "read", "by the runtime");
    append_count(&page->text, TONE_FAINT, "more", fold.more, "allowed effect", "(see --all)");
}

/* `phase` is NULL for a call's effects. A phase gets its heading once it has something to show. */
static void append_effects(struct page *page, const struct effects *effects, struct span arguments,
                           const char *phase)
{
    AUTO(effect_batch_free) struct effect_batch batch = { .of = effects };
    for (bool is_phase = phase; view_next_batch(page->view, &batch, is_phase);) {
        if (phase && batch.count > 0) {
            append_time(page, batch.items[0].wall);
            buffer_format(&page->text, "%s\n", phase);
            phase = NULL;
        }
        for (size_t i = 0; page->view->unfolded && i < batch.count; i++)
            append_effect(page, &batch.items[i], 1);
        if (!page->view->unfolded)
            append_folded(page, &batch, arguments);
    }
}

static void append_losses(struct buffer *out, const struct effects *effects)
{
    append_count(out, TONE_DOUBT, "omitted", effects->omitted, "effect",
                 "past this reader's bounds; `zstd -dc` shows every record");
    append_count(out, TONE_DOUBT, "lost", effects->gaps, "gap", "in the recording");
}

static void append_answer(struct page *page, const struct call *call)
{
    struct buffer *out = &page->text;
    if (call->outcome == OUTCOME_TIMEOUT) {
        begin_detail(out, TONE_FAINT, "reason");
        buffer_append_string(out, "no reply in time; the server may have gone on working\n");
    } else if (call->reason[0]) {
        begin_detail(out, TONE_FAINT, "reason");
        text_append_safe(out, span_of(call->reason));
        buffer_append_byte(out, '\n');
    } else if (call->reply) {
        AUTO(buffer_free) struct buffer answer = { 0 };
        answer_append_summary(call->reply, &answer);
        begin_detail(out, TONE_FAINT, "answer");
        text_append_brief(out, buffer_span(&answer), page_limit(page));
        buffer_append_byte(out, '\n');
    }
    if (call->abandoned) {
        begin_detail(out, TONE_DOUBT, "omitted");
        buffer_append_string(out, "its end: too many calls were open to follow them all\n");
    }
}

static void append_masked(struct page *page, const struct json *places, const char *where)
{
    const struct json *last = NULL;
    JSON_EACH (place, json_is(places, JSON_ARRAY) ? places : NULL) {
        const struct json *name = json_member(place, "name");
        if (!name || (last && json_same(name, last)))
            continue;
        if (last)
            buffer_append_string(&page->text, ", ");
        else
            begin_detail(&page->text, TONE_DOUBT, "masked");
        output_append_value(&page->text, name, ENTRY_BRIEF);
        last = name;
    }
    buffer_append_string(&page->text, last ? where : "");
}

void entry_call(struct page *page, const struct call *call)
{
    struct buffer *out = &page->text;
    entry_begin(page, call->wall, outcome_tone(call->outcome), outcome_name(call->outcome));
    text_append_brief(out, call->tool, page_limit(page));
    buffer_append_byte(out, ' ');
    text_append_brief(out, call->arguments, page_limit(page));
    buffer_append_string(out, "  (");
    if (call->elapsed_ns >= 0)
        buffer_format(out, "%.1f ms, ", (double)call->elapsed_ns / NS_PER_MS);
    buffer_format(out, "seq %" PRId64 ")\n", call->seq);
    append_answer(page, call);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    append_masked(page, json_parse(&reader, call->masked), " in the request\n");
    append_masked(page, call->reply_masked, " in the reply\n");
    append_effects(page, &call->effects, call->arguments, NULL);
    append_losses(out, &call->effects);
}

void entry_phase(struct page *page, const char *name, const struct effects *effects)
{
    append_effects(page, effects, span_of(""), name);
}

void entry_change(struct page *page, int64_t wall, const struct json *change)
{
    struct buffer *out = &page->text;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span path;
    entry_begin(page, wall, TONE_PLAIN, "change");
    append_member(out, "", change, "kind");
    append_member(out, " ", change, "entry");
    buffer_append_byte(out, ' ');
    if (json_member_bytes(change, "target", &scratch, &path))
        text_append_brief(out, path, page->view->unfolded ? SIZE_MAX : PATH_BRIEF);
    if (json_member_bytes(change, "source", &scratch, &path)) {
        buffer_append_string(out, " -> ");
        text_append_brief(out, path, page_limit(page));
    }
    append_member(out, "  (", change, "zone");
    append_member(out, ", size ", change, "size");
    append_member(out, ", ", page->view->unfolded ? change : NULL, "digest");
    buffer_append_string(out, json_member(change, "zone") ? ")\n" : "\n");
}

void entry_end(struct page *page, int64_t wall, const struct json *end)
{
    struct buffer *out = &page->text;
    entry_begin(page, wall, TONE_STRONG, "end");
    append_member(out, "", end, "reason");
    append_member(out, " ", end, "limit");
    append_member(out, "; exit status ", end, "exit");
    append_member(out, "; the server was ended by signal ", end, "signal");
    buffer_append_byte(out, '\n');

    int64_t discarded;
    if (json_to_integer(json_member(end, "discarded"), &discarded) && discarded > 0)
        append_count(out, TONE_DOUBT, "changes", (uint64_t)discarded, "change",
                     "to the workspace's copy discarded");
}
