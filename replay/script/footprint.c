#include "replay/script/footprint.h"

#include "common/memory.h"
#include "common/path.h"
#include "replay/show/fold.h"

#include <search.h>

struct mark {
    bool shared;
    char text[]; /* JSON. */
};

static int compare_marks(const void *a, const void *b)
{
    return strcmp(((const struct mark *)a)->text, ((const struct mark *)b)->text);
}

static void add_mark(struct footprint *footprint, struct span text, bool shared)
{
    if (footprint->bytes + text.size > FOOTPRINT_BYTES_MAX) {
        footprint->incomplete = "there are too many effects";
        return;
    }
    struct mark *mark = memory_new(1, sizeof(*mark) + text.size + 1);
    mark->shared = shared;
    memcpy(mark->text, text.data, text.size);
    struct mark **found = tsearch(mark, &footprint->marks, compare_marks);
    if (!found)
        memory_fail();
    (*found)->shared &= shared;
    if (*found == mark)
        footprint->bytes += text.size;
    else
        free(mark);
}

/* Names in the private /tmp are most often random, and nothing there outlives the run. */
static struct span settle(const struct footprint_rules *rules, struct span path, bool is_private,
                          struct buffer *scratch)
{
    if (rules->workspace && rules->workspace[0] && rules->workspace[1]
        && path_within(path, rules->workspace)) {
        scratch->size = 0;
        buffer_append_byte(scratch, '.');
        buffer_append(scratch, span_skip(path, strlen(rules->workspace)));
        return buffer_span(scratch);
    }
    return is_private && span_starts_with(path, "/tmp/") ? span_of("/tmp/*") : path;
}

static bool is_ignored(const struct footprint_rules *rules, struct span path, struct span settled)
{
    return list_matches(&rules->omitted->targets, path)
        || list_matches(&rules->omitted->targets, settled);
}

static bool is_byte_code(struct span path)
{
    return span_matches(path, "*/__pycache__") || span_matches(path, "*/__pycache__/*.pyc*");
}

static bool is_noise(const struct effect *effect, bool in_call)
{
    if (effect->allowed
        && (effect->kind == EFFECT_PROBE || (effect->kind == EFFECT_READ && !in_call)))
        return true;
    return fold_is_loading(effect)
        || (effect->kind == EFFECT_WRITE && is_byte_code(effect->target));
}

static void add_effect(struct footprint *footprint, const struct effect *effect)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    bool is_private = effect->zone == ZONE_PRIVATE;
    struct span target = settle(footprint->rules, effect->target, is_private, &scratch);
    if (is_ignored(footprint->rules, effect->target, target))
        return;
    if (effect->masked) {
        footprint->incomplete = "an effect is masked";
        return;
    }

    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = { .out = &text };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "kind", effect_kind_name(effect->kind));
    effect_put_path(&writer, "target", target);
    if (effect->source.size > 0)
        effect_put_path(&writer, "source",
                        settle(footprint->rules, effect->source, is_private, &scratch));
    if (effect->argv.size > 0)
        json_put_source(&writer, "argv", effect->argv);
    json_put_boolean(&writer, "allowed", effect->allowed);
    json_close_object(&writer);
    add_mark(footprint, buffer_span(&text), effect->shared);
}

void footprint_add_effects(struct footprint *footprint, const struct effects *effects,
                           enum occasion occasion)
{
    if (effects->gaps > 0 || effects->omitted > 0)
        footprint->incomplete = "effects were lost";
    AUTO(effect_batch_free) struct effect_batch batch = { .of = effects };
    while (effect_batch_next(&batch)) {
        effect_batch_merge(&batch);
        for (size_t i = 0; i < batch.count; i++) {
            batch.items[i].shared |= occasion == OCCASION_EITHER;
            if (!is_noise(&batch.items[i], occasion != OCCASION_OUTSIDE))
                add_effect(footprint, &batch.items[i]);
        }
    }
}

/* A live path kept what the recording did to it, so a rerun does not start from the same state. */
static bool is_comparable(const struct footprint_rules *rules, struct span path)
{
    for (size_t i = 0; i < rules->omitted->live.count; i++)
        if (path_within(path, rules->omitted->live.items[i]))
            return false;
    return rules->workspace && path_within(path, rules->workspace) && !is_byte_code(path);
}

void footprint_add_change(struct footprint *footprint, const struct json *record)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span path;
    if (!json_member_bytes(record, "target", &bytes, &path)
        || !is_comparable(footprint->rules, path))
        return;
    struct span target = settle(footprint->rules, path, false, &scratch);
    if (is_ignored(footprint->rules, path, target))
        return;
    const struct json *digest = json_member(record, "digest");
    if (json_first(json_member(record, "masked"))
        || (!digest && json_text_is(json_member(record, "entry"), "file"))) {
        footprint->incomplete = "a changed file is masked, or has no digest";
        return;
    }

    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = { .out = &text };
    json_open_object(&writer, NULL);
    json_put_value(&writer, "kind", json_member(record, "kind"));
    effect_put_path(&writer, "target", target);
    if (json_member(record, "source"))
        json_put_value(&writer, "source", json_member(record, "source"));
    if (digest)
        json_put_value(&writer, "digest", digest);
    json_close_object(&writer);
    add_mark(footprint, buffer_span(&text), false);
}

struct listing {
    struct json_writer *writer;
    bool shared;
};

static void put_mark(const void *node, VISIT visit, void *context)
{
    const struct mark *mark = *(const struct mark *const *)node;
    const struct listing *listing = context;
    if ((visit == postorder || visit == leaf) && mark->shared == listing->shared)
        json_put_source(listing->writer, NULL, span_of(mark->text));
}

static void put_marks(const struct footprint *footprint, struct json_writer *writer, bool shared)
{
    json_open_array(writer, shared ? "shared" : "sure");
    twalk_r(footprint->marks, put_mark, &(struct listing){ writer, shared });
    json_close_array(writer);
}

void footprint_put(const struct footprint *footprint, struct json_writer *writer, const char *key)
{
    json_open_object(writer, key);
    put_marks(footprint, writer, false);
    put_marks(footprint, writer, true);
    if (footprint->incomplete)
        json_put_string(writer, "incomplete", footprint->incomplete);
    json_close_object(writer);
}

void footprint_free(struct footprint *footprint)
{
    tdestroy(footprint->marks, free);
    footprint->marks = NULL;
}
