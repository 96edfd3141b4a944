#include "replay/run/shard.h"

#include "common/json/number.h"
#include "common/memory.h"

#define JOB_NOTES_MAX ((size_t)32)

static bool place(struct shard *shard, int64_t index, int64_t count)
{
    if (index < 1 || index > count || count > SHARDS_MAX)
        return false;
    shard->index = (size_t)index;
    shard->count = (size_t)count;
    return true;
}

bool shard_parse(struct shard *shard, const char *text, struct error *err)
{
    struct span first, rest = span_of(text);
    int64_t index, count;
    if (span_split(&rest, '/', &first) && span_to_count(first, &index)
        && span_to_count(rest, &count) && place(shard, index, count))
        return true;
    error_store(err, ERROR_USAGE, "--shard cannot be \"%s\"", text);
    return error_advise(err, "Write I/N, such as 2/8. I counts from 1 to N, and N is at most %d.",
                        SHARDS_MAX);
}

void shard_note(struct shard *shard, const char *name, struct digest digest)
{
    list_take(&shard->job, string_format("%s=%s", name, digest_format(&digest).named));
}

void shard_start(struct shard *shard, const struct shard *asked, const struct list *labels)
{
    AUTO(list_free) struct list sorted = { 0 };
    struct digest digest = { 0 };
    list_unite_all(&sorted, labels);
    list_sort(&sorted);
    for (size_t i = 0; i < sorted.count; i++)
        digest = digest_chain(&digest, span_of(sorted.items[i]));
    *shard = (struct shard){ .index = asked->index, .count = asked->count };
    shard_note(shard, "version", digest_of(span_of(BELLGLASS_VERSION)));
    shard_note(shard, "labels", digest);
}

static char *first_lacking(const struct list *these, const struct list *those)
{
    for (size_t i = 0; i < these->count; i++)
        if (!list_has(those, these->items[i]))
            return span_copy((struct span){ these->items[i], strcspn(these->items[i], "=") });
    return NULL;
}

char *shard_difference(const struct shard *a, const struct shard *b)
{
    if (a->count != b->count)
        return string_copy("number of shards");
    char *name = first_lacking(&a->job, &b->job) ?: first_lacking(&b->job, &a->job);
    return name || a->total == b->total ? name : string_copy("size");
}

void shard_put_members(struct json_writer *writer, const struct shard *shard)
{
    json_put_integer(writer, "index", (int64_t)shard->index);
    json_put_integer(writer, "count", (int64_t)shard->count);
    json_put_integer(writer, "total", (int64_t)shard->total);
    json_put_pairs(writer, "job", &shard->job);
}

bool shard_read(struct shard *shard, const struct json *source)
{
    const struct json *job = json_member(source, "job");
    int64_t index, count, total;
    if (!json_to_integer(json_member(source, "index"), &index)
        || !json_to_integer(json_member(source, "count"), &count)
        || !json_to_integer(json_member(source, "total"), &total) || total < 0
        || !json_is(job, JSON_OBJECT) || json_count(job) > JOB_NOTES_MAX)
        return false;
    shard->total = (size_t)total;
    JSON_EACH (key, job) {
        AUTO_FREE char *name = json_copy_text(key);
        AUTO(buffer_free) struct buffer scratch = { 0 };
        struct digest digest;
        if (!name || strchr(name, '=')
            || !digest_parse(json_text(json_value_of(key), &scratch), &digest))
            return false;
        shard_note(shard, name, digest);
    }
    return place(shard, index, count);
}

void shard_free(struct shard *shard)
{
    list_free(&shard->job);
}
