#include "proxy/gate/rewrite.h"

#include "common/memory.h"

static void splice(struct rewrite *rewrite, enum reason reason, struct span old,
                   struct span replacement)
{
    if (!rewrite->reason)
        rewrite->reason = reason;

    /* A list of millions of hidden items must not take a splice for each. */
    struct splice *last = rewrite->count ? &rewrite->splices[rewrite->count - 1] : NULL;
    if (last && replacement.size == 0 && last->old.data + last->old.size == old.data)
        last->old.size += old.size;
    else
        *ARRAY_PUSH(rewrite->splices, rewrite->count) = (struct splice){ old, replacement };
}

/* Goes through a container once, in order, and removes items together with their commas. */
struct sieve {
    struct rewrite *rewrite;
    enum reason reason;
    const struct json *container;
    const char *kept_until; /* The end of the previous item, once any has been kept. */
};

static void sift(struct sieve *sieve, const struct json *item, bool keep)
{
    const struct json *value = json_is(sieve->container, JSON_OBJECT) ? json_value_of(item) : item;
    const struct json *next = json_next(sieve->container, item);
    const char *end = value->data + value->size;
    if (!keep) {
        const char *from = sieve->kept_until ? sieve->kept_until : item->data;
        const char *to = !sieve->kept_until && next ? next->data : end;
        splice(sieve->rewrite, sieve->reason, (struct span){ from, (size_t)(to - from) },
               span_of(""));
    }
    if (keep || sieve->kept_until)
        sieve->kept_until = end;
}

void rewrite_list(struct rewrite *rewrite, const struct gate *gate, enum side asker,
                  const struct method *method, const struct message *reply)
{
    const struct json *list = method->list ? json_member(reply->result, method->list) : NULL;
    struct sieve sieve = { rewrite, REASON_LIST_FILTERED, list, NULL };
    JSON_EACH (item, list)
        sift(&sieve, item, gate_shows(gate, asker, method, item));

    /* What is left depends on this user's policy, so no shared cache may keep it. */
    const struct json *scope = json_member(reply->result, "cacheScope");
    if (rewrite->reason == REASON_LIST_FILTERED && scope && !json_text_is(scope, "private"))
        splice(rewrite, REASON_LIST_FILTERED, json_source(scope), span_of("\"private\""));
}

static bool is_withheld(const struct policy *policy, const struct json *key)
{
    static const char *const features[] = { "sampling", "elicitation", "roots" };

    for (size_t i = 0; i < COUNT(features); i++)
        if (json_text_is(key, features[i]))
            return !list_has(&policy->client_features, features[i]);
    return false;
}

static void strip_features(struct rewrite *rewrite, const struct policy *policy,
                           const struct json *object)
{
    struct sieve sieve = { rewrite, REASON_CAPABILITIES_STRIPPED, object, NULL };
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL)
        sift(&sieve, key, !is_withheld(policy, key));
}

void rewrite_capabilities(struct rewrite *rewrite, const struct gate *gate,
                          const struct method *method, const struct message *message)
{
    const struct json *declared[] = {
        method->traits & METHOD_HANDSHAKE ? json_member(message->params, "capabilities") : NULL,
        json_member(json_member(message->params, "_meta"), META_CLIENT_CAPABILITIES),
    };
    for (size_t i = 0; i < COUNT(declared); i++) {
        strip_features(rewrite, gate->policy, declared[i]);
        strip_features(rewrite, gate->policy,
                       json_member(json_member(declared[i], "tasks"), "requests"));
    }
}

void rewrite_id(struct rewrite *rewrite, const struct json *id, struct span replacement)
{
    splice(rewrite, REASON_ID_MAPPED, json_source(id), replacement);
}

static int compare_places(const void *a, const void *b)
{
    const char *first = ((const struct splice *)a)->old.data;
    const char *second = ((const struct splice *)b)->old.data;
    return (first > second) - (first < second);
}

struct span rewrite_apply(struct rewrite *rewrite, struct span bytes)
{
    /* Legal white space in JSON, but Python and Go would split the message there. */
    if (!rewrite->reason && span_has(bytes, '\r'))
        rewrite->reason = REASON_CARRIAGE_RETURN;
    if (!rewrite->reason)
        return bytes;

    struct buffer *out = &rewrite->out;
    if (rewrite->count > 1)
        qsort(rewrite->splices, rewrite->count, sizeof(*rewrite->splices), compare_places);
    for (size_t i = 0; i < rewrite->count; i++) {
        const struct splice *each = &rewrite->splices[i];
        size_t before = (size_t)(each->old.data - bytes.data);
        buffer_append(out, span_head(bytes, before));
        buffer_append(out, each->replacement);
        bytes = span_skip(bytes, before + each->old.size);
    }
    buffer_append(out, bytes);
    for (size_t i = 0; i < out->size; i++)
        if (out->data[i] == '\r')
            out->data[i] = ' ';
    return buffer_span(out);
}

void rewrite_free(struct rewrite *rewrite)
{
    free(rewrite->splices);
    buffer_free(&rewrite->out);
}
