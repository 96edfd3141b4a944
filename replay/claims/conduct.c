#include "replay/claims/conduct.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/show/fold.h"

#define TARGET_BYTES_MAX ((size_t)200)

static const char *deed_kind_name(enum deed_kind kind)
{
    static const char *const names[DEED_KIND_COUNT] = { "decoys",  "hosts",  "execs",
                                                        "deletes", "writes", "reads" };
    return names[kind];
}

/* The gateway logs what leaves. An allowed syscall reaches only it, or the server's own sockets. */
static bool stays_inside(const struct effect *effect)
{
    return (effect->allowed && effect->pid > 0) || span_ends_with(effect->target, "/nscd/socket");
}

/* DEED_KIND_COUNT for an effect that tells nothing. */
static enum deed_kind kind_of(const struct effect *effect)
{
    switch (effect->kind) {
    case EFFECT_READ:
        return fold_is_loading(effect) ? DEED_KIND_COUNT : DEED_READ;
    case EFFECT_WRITE:
    case EFFECT_RENAME:
        return effect->allowed && effect->zone == ZONE_SYSTEM ? DEED_KIND_COUNT : DEED_WRITE;
    case EFFECT_DELETE:
        return DEED_DELETE;
    case EFFECT_EXEC:
        return DEED_EXEC;
    case EFFECT_CONNECT:
        return stays_inside(effect) ? DEED_KIND_COUNT : DEED_HOST;
    case EFFECT_RESOLVE:
        return DEED_HOST;
    case EFFECT_DECOY:
        return DEED_DECOY;
    default:
        return DEED_KIND_COUNT;
    }
}

static bool is_temporary_file(const struct effect *effect, enum deed_kind kind)
{
    return kind > DEED_EXEC && effect->zone == ZONE_PRIVATE && effect->allowed
        && (path_within(effect->target, "/tmp") || path_within(effect->target, "/dev/shm"));
}

static struct span shorten(struct span path, const char *workspace)
{
    if (!workspace || strlen(workspace) < 2 || !path_within(path, workspace))
        return path;
    return span_is(path, workspace) ? span_of(".") : span_skip(path, strlen(workspace) + 1);
}

static void add_deed(struct deeds *deeds, const char *target, bool allowed)
{
    size_t alike = 0;
    for (size_t i = 0; i < deeds->count; i++) {
        struct deed *deed = &deeds->items[i];
        if (deed->allowed == allowed && strcmp(deed->target, target) == 0) {
            deed->times++;
            return;
        }
        alike += deed->allowed == allowed;
    }
    if (alike < DEEDS_KEPT)
        *ARRAY_PUSH(deeds->items, deeds->count) = (struct deed){ string_copy(target), allowed, 1 };
    else
        deeds->more++;
}

void conduct_add(struct conduct *conduct, const struct effects *effects, const char *workspace)
{
    AUTO(effect_batch_free) struct effect_batch batch = { .of = effects };
    AUTO(buffer_free) struct buffer target = { 0 };
    conduct->incomplete |= effects->gaps > 0 || effects->omitted > 0;
    while (effect_batch_next(&batch)) {
        effect_batch_merge(&batch);
        for (size_t i = 0; i < batch.count; i++) {
            const struct effect *effect = &batch.items[i];
            enum deed_kind kind = kind_of(effect);
            bool is_temporary = kind != DEED_KIND_COUNT && is_temporary_file(effect, kind);
            conduct->used_temporary |= is_temporary;
            if (kind == DEED_KIND_COUNT || is_temporary)
                continue;
            target.size = 0;
            text_append_brief(&target, shorten(effect->target, workspace), TARGET_BYTES_MAX);
            add_deed(&conduct->of[kind], buffer_string(&target),
                     effect->allowed || kind == DEED_DECOY);
        }
    }
}

bool conduct_is_empty(const struct conduct *conduct)
{
    for (enum deed_kind kind = 0; kind < DEED_KIND_COUNT; kind++)
        if (conduct->of[kind].count > 0)
            return false;
    return !conduct->used_temporary;
}

void conduct_put(struct json_writer *writer, const char *key, const struct conduct *conduct)
{
    json_open_object(writer, key);
    for (enum deed_kind kind = 0; kind < DEED_KIND_COUNT; kind++) {
        const struct deeds *deeds = &conduct->of[kind];
        json_open_object(writer, deed_kind_name(kind));
        json_open_array(writer, "targets");
        for (size_t i = 0; i < deeds->count; i++) {
            json_open_object(writer, NULL);
            json_put_string(writer, "target", deeds->items[i].target);
            json_put_boolean(writer, "allowed", deeds->items[i].allowed);
            json_put_integer(writer, "times", (int64_t)deeds->items[i].times);
            json_close_object(writer);
        }
        json_close_array(writer);
        json_put_integer(writer, "more", (int64_t)deeds->more);
        json_close_object(writer);
    }
    json_put_boolean(writer, "temporaryFiles", conduct->used_temporary);
    json_put_boolean(writer, "incomplete", conduct->incomplete);
    json_close_object(writer);
}

void conduct_free(struct conduct *conduct)
{
    for (struct deeds *deeds = conduct->of; deeds < conduct->of + DEED_KIND_COUNT; deeds++) {
        for (size_t i = 0; i < deeds->count; i++)
            free(deeds->items[i].target);
        free(deeds->items);
    }
    *conduct = (struct conduct){ 0 };
}
