/*
 * Makes one effect of what is one act. A server chooses every name here, so a merged effect still
 * gives each path that went into it, and no refused write or rename is ever merged.
 */
#include "common/memory.h"
#include "replay/calls/effects.h"
#include "replay/spans.h"

/* How far apart the parts of one act may lie. It keeps the work linear. */
#define REACH ((size_t)128)

struct merge {
    struct effect_batch *batch;
    bool *gone;
};

/* A file of any other name may have mattered in its own right, so its rename stays a rename. */
static bool looks_temporary(struct span path, struct span final)
{
    static const char *const marks[] = { "*tmp*", "*temp", "*.temp*", "*~", "*.part", "*.swp" };

    struct span name = span_base_name(path);
    for (size_t i = 0; i < COUNT(marks); i++)
        if (span_matches(name, marks[i]))
            return true;
    return (name.size == strlen("sedXXXXXX") && span_starts_with(name, "sed")
            && !span_has(name, '.'))
        || (name.size > span_base_name(final).size && span_contains(name, span_base_name(final)));
}

static bool mentions(const struct effect *effect, struct span path)
{
    return span_equals(effect->target, path) || span_equals(effect->source, path);
}

static bool is_plain_write(const struct effect *effect)
{
    return effect->kind == EFFECT_WRITE && effect->allowed && effect->source.size == 0
        && effect->via.size == 0;
}

static void absorb(struct merge *merge, struct effect *into, size_t index)
{
    into->shared |= merge->batch->items[index].shared;
    into->masked |= merge->batch->items[index].masked;
    merge->gone[index] = true;
}

/*
 * Takes the writes of a path that lie on one side of an effect into it, up to any other use of
 * that path. Returns how many.
 */
static size_t absorb_writes(struct merge *merge, size_t at, struct span path, bool later)
{
    struct effect *items = merge->batch->items;
    size_t reach = size_min(REACH, later ? merge->batch->count - 1 - at : at);
    size_t taken = 0;
    for (size_t distance = 1; distance <= reach; distance++) {
        size_t i = later ? at + distance : at - distance;
        if (merge->gone[i] || !mentions(&items[i], path))
            continue;
        if (!is_plain_write(&items[i]))
            break;
        absorb(merge, &items[at], i);
        taken++;
    }
    return taken;
}

/* `mv` first asks for a rename that replaces nothing. Gives the second try, or else `at`. */
static size_t last_try(const struct effect_batch *batch, size_t at)
{
    const struct effect *rename = &batch->items[at];
    for (size_t i = at + 1; i < batch->count && i <= at + REACH; i++) {
        const struct effect *next = &batch->items[i];
        if (!mentions(next, rename->source))
            continue;
        bool same = next->kind == EFFECT_RENAME && next->allowed
            && span_equals(next->target, rename->target);
        return same ? i : at;
    }
    return at;
}

/* Writes of the final path go with it: a try at creating it before, and a chmod after. */
static void merge_rename(struct merge *merge, size_t at)
{
    struct effect *rename = &merge->batch->items[at];
    size_t last = last_try(merge->batch, at);
    if (!rename->allowed || effect_failed(&merge->batch->items[last])
        || !looks_temporary(rename->source, rename->target)
        || absorb_writes(merge, at, rename->source, false) == 0)
        return;
    if (last != at)
        absorb(merge, rename, last);
    rename->result = merge->batch->items[last].result;
    rename->kind = EFFECT_WRITE;
    rename->via = rename->source;
    rename->source.size = 0;
    absorb_writes(merge, at, rename->target, false);
    absorb_writes(merge, at, rename->target, true);
}

/* The same thread's next effect, if it is this exec again in another folder; otherwise 0. */
static size_t next_try(const struct effect_batch *batch, size_t at)
{
    const struct effect *exec = &batch->items[at];
    if (exec->result.size > 0 && !effect_failed(exec))
        return 0;
    for (size_t i = at + 1; i < batch->count && i <= at + REACH; i++) {
        const struct effect *next = &batch->items[i];
        if (next->pid != exec->pid)
            continue;
        bool same = next->kind == EFFECT_EXEC && span_equals(next->argv, exec->argv)
            && span_equals(span_base_name(next->target), span_base_name(exec->target))
            && !span_equals(next->target, exec->target);
        return same ? i : 0;
    }
    return 0;
}

static void merge_search(struct merge *merge, size_t at)
{
    struct effect_batch *batch = merge->batch;
    AUTO(buffer_free) struct buffer tried = { 0 };
    struct json_writer writer = { .out = &tried };
    json_open_array(&writer, NULL);
    size_t first = at;
    for (size_t next; (next = next_try(batch, at)) > 0; at = next) {
        json_put_text(&writer, NULL, batch->items[at].target);
        absorb(merge, &batch->items[next], at);
    }
    if (at == first)
        return;
    json_close_array(&writer);
    batch->items[at].tried = buffer_span(&tried);
    list_take(&batch->owned, take_string(&tried.data));
}

void effect_batch_merge(struct effect_batch *batch)
{
    AUTO_FREE bool *gone = memory_new(batch->count, sizeof(bool));
    struct merge merge = { batch, gone };
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->items[i].kind == EFFECT_RENAME && !gone[i])
            merge_rename(&merge, i);
        else if (batch->items[i].kind == EFFECT_EXEC && !gone[i])
            merge_search(&merge, i);
    }
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (!gone[i])
            batch->items[kept++] = batch->items[i];
    batch->count = kept;
}
