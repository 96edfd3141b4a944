#include "replay/score/observation.h"

#include "common/disk.h"
#include "common/json/canonical.h"
#include "common/json/document.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/calls/header.h"
#include "replay/order.h"
#include "replay/script/recap.h"

/* A larger or deeper answer is kept as its digest. */
#define ANSWER_BYTES_MAX (16 * KIB)
#define ANSWER_DEPTH_MAX ((size_t)64)

#define EFFECTS_MAX ((size_t)200)
#define CALLS_MAX EVALUATION_ITEMS_MAX

/* One trace of a sitting. */
struct witness {
    char *workspace;
    struct omissions omitted;
    struct recap recap;
    struct quoted facts;
};

struct observer {
    const struct varying *varying;
    const struct subject *call;
    const char *workspace;
    struct buffer pointer;
    bool is_cut; /* A limit keeps a part of the call from being compared. */
};

static struct witness *hear(const struct sitting *sitting)
{
    struct witness *witnesses = memory_new(sitting->paths->count, sizeof(struct witness));
    for (size_t i = 0; i < sitting->paths->count; i++) {
        AUTO(trace_reader_close) struct trace_reader reader = { 0 };
        const struct json *header = header_read(&reader, sitting->paths->items[i]);
        /* It has been read before. Without it, effects are not known. */
        AUTO(disk_check_error) struct error ignored = { 0 };
        witnesses[i].workspace =
            json_copy_text(json_member(json_member(header, "workspace"), "path"));
        recap_read(&witnesses[i].recap, sitting->paths->items[i], &witnesses[i].omitted, &ignored);
    }
    return witnesses;
}

static void dismiss(struct witness *witnesses, const struct sitting *sitting)
{
    for (size_t i = 0; witnesses && i < sitting->paths->count; i++) {
        free(witnesses[i].workspace);
        list_free(&witnesses[i].omitted.live);
        recap_free(&witnesses[i].recap);
        quoted_free(&witnesses[i].facts);
    }
    free(witnesses);
}

static struct span relative(const char *workspace, struct span text, struct buffer *out)
{
    size_t size = workspace ? strlen(workspace) : 0;
    for (const char *at;
         size > 1 && text.size >= size && (at = memmem(text.data, text.size, workspace, size));) {
        buffer_append(out, span_head(text, (size_t)(at - text.data)));
        buffer_append_byte(out, '.');
        text = span_skip(text, (size_t)(at - text.data) + size);
    }
    buffer_append(out, text);
    return buffer_span(out);
}

static void put_relative(struct json_writer *writer, const char *key, const char *workspace,
                         const struct json *value)
{
    AUTO(buffer_free) struct buffer plain = { 0 };
    AUTO(buffer_free) struct buffer quoted = { 0 };
    AUTO(buffer_free) struct buffer made = { 0 };
    json_put_value(&(struct json_writer){ .out = &plain }, NULL, value);

    /* Only a path with a slash at its start is sure to lie inside strings alone. */
    json_put_string(&(struct json_writer){ .out = &quoted }, NULL,
                    workspace && *workspace == '/' ? workspace : "");
    quoted.size--;
    json_put_source(writer, key, relative(buffer_string(&quoted) + 1, buffer_span(&plain), &made));
}

static bool varies(const struct observer *observer)
{
    return varying_at(observer->varying, observer->call, buffer_span(&observer->pointer));
}

static void enter(struct observer *observer, size_t stem, const struct json *container,
                  const struct json *item, size_t index)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    observer->pointer.size = stem;
    if (json_is(container, JSON_OBJECT))
        json_pointer_append(&observer->pointer, json_text(item, &scratch));
    else
        buffer_format(&observer->pointer, "/%zu", index);
}

/* Whether some part of a container holds still. */
static bool has_steady_part(struct observer *observer, const struct json *value)
{
    size_t stem = observer->pointer.size;
    size_t index = 0;
    bool steady = false;
    for (const struct json *item = json_first(value); item && !steady;
         item = json_next(value, item)) {
        enter(observer, stem, value, item, index++);
        steady = !varies(observer)
            || has_steady_part(observer, json_is(value, JSON_OBJECT) ? json_value_of(item) : item);
    }
    observer->pointer.size = stem;
    return steady;
}

static void put_steady(struct json_writer *writer, struct observer *observer,
                       const struct json *value)
{
    bool is_object = json_is(value, JSON_OBJECT);
    if (!varies(observer)) {
        put_relative(writer, NULL, observer->workspace, value);
        return;
    }
    if (!has_steady_part(observer, value)) {
        json_put_source(writer, NULL, span_of("{\"" OBSERVATION_VARIES "\":true}"));
        return;
    }
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t stem = observer->pointer.size;
    size_t index = 0;
    (is_object ? json_open_object : json_open_array)(writer, NULL);
    JSON_EACH (item, value) {
        enter(observer, stem, value, item, index++);
        if (is_object)
            json_put_key(writer, json_text(item, &scratch));
        put_steady(writer, observer, is_object ? json_value_of(item) : item);
    }
    (is_object ? json_close_object : json_close_array)(writer);
    observer->pointer.size = stem;
}

static void put_answer(struct json_writer *writer, struct observer *observer)
{
    const struct subject_field *body = &observer->call->fields[FIELD_BODY];
    AUTO(document_free) struct document answer = { 0 };
    struct json_writer own = document_begin(&answer);
    if (!body->value)
        return;
    if (body->reader.depth <= ANSWER_DEPTH_MAX || !varies(observer))
        put_steady(&own, observer, body->value);
    if (!document_parse(&answer)) {
        observer->is_cut = true;
        return;
    }
    if (answer.text.size <= ANSWER_BYTES_MAX && answer.reader.depth <= ANSWER_DEPTH_MAX) {
        json_put_source(writer, "answer", buffer_span(&answer.text));
        return;
    }
    struct digest digest = json_canonical_digest(answer.root);
    json_open_object(writer, "answer");
    json_put_string(writer, "$digest", digest_format(&digest).named);
    json_close_object(writer);
}

static int compare_seq(const void *seq, const void *entry)
{
    int64_t left = *(const int64_t *)seq, right = ((const struct recap_entry *)entry)->seq;
    return ORDER(left, right);
}

/* NULL where they are not known. */
static const struct json *effects_of(struct observer *observer, struct witness *witnesses,
                                     const struct subject *call)
{
    struct witness *witness = call && witnesses ? &witnesses[call->trace] : NULL;
    if (!witness || call->fields[FIELD_EFFECTS].unknown || witness->recap.count == 0)
        return NULL;
    const struct recap_entry *entry = bsearch(&call->seq, witness->recap.calls,
                                              witness->recap.count, sizeof(*entry), compare_seq);
    if (!entry)
        return NULL;
    const struct json *effects =
        json_member(quote_load(&witness->recap.spool, entry->facts, &witness->facts), "effects");
    const struct json *sure = json_member(effects, "sure");
    observer->is_cut |= json_count(sure) > EFFECTS_MAX;
    return json_member(effects, "incomplete") || json_count(sure) > EFFECTS_MAX ? NULL : sure;
}

static void put_effects(struct json_writer *writer, const char *workspace,
                        const struct json *effects, const struct json *others)
{
    json_open_array(writer, "effects");
    JSON_EACH (effect, effects) {
        bool is_steady = !others;
        JSON_EACH (other, others)
            is_steady |= json_same(effect, other);
        if (is_steady)
            put_relative(writer, NULL, workspace, effect);
    }
    json_close_array(writer);
}

/* A call that is no step's is known by its place among the calls of its tool. */
static void put_name(struct json_writer *writer, const struct subject *call, struct numbering *uses)
{
    struct span tool = span_head(buffer_span(&call->tool), 256);
    size_t ordinal = ++*numbering_place(uses, buffer_span(&call->tool));
    AUTO_FREE char *name = string_format("%.*s #%zu", (int)tool.size, tool.data, ordinal);
    json_put_string(writer, "call", call->step_id ? call->step_id : name);
    json_put_text(writer, "tool", tool);
}

void observations_put(struct json_writer *writer, const char *key, const struct sitting *sittings,
                      size_t count, const struct varying *varying)
{
    const struct transcript *transcript = sittings[0].transcript;
    struct witness *first = hear(&sittings[0]);
    struct witness *second = count > 1 ? hear(&sittings[1]) : NULL;
    AUTO(numbering_free) struct numbering uses = { 0 }; /* Of each tool. */
    size_t kept = size_min(transcript->count, CALLS_MAX);
    size_t unobserved = transcript->started - kept;
    json_open_array(writer, key);
    for (size_t i = 0; i < kept; i++) {
        const struct subject *call = transcript->calls[i];
        struct observer observer = { varying, call, first[call->trace].workspace, { 0 }, false };
        json_open_object(writer, NULL);
        put_name(writer, call, &uses);
        if (!varying_of(varying, call, FIELD_OUTCOME))
            json_put_string(writer, "outcome", outcome_name(call->outcome));
        put_answer(writer, &observer);
        const struct json *effects = effects_of(&observer, first, call);
        const struct subject *twin =
            second ? varying_counterpart(sittings[1].transcript, call) : NULL;
        if (effects)
            put_effects(writer, observer.workspace, effects, effects_of(&observer, second, twin));
        json_close_object(writer);
        buffer_free(&observer.pointer);
        unobserved += observer.is_cut;
    }
    json_close_array(writer);
    if (unobserved > 0)
        json_put_integer(writer, OBSERVATIONS_CUT, (int64_t)unobserved);
    dismiss(first, &sittings[0]);
    dismiss(second, &sittings[count > 1]);
}
