#include "replay/score/portion.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/reader.h"
#include "common/workers.h"
#include "replay/calls/header.h"
#include "replay/order.h"
#include "replay/run/run.h"
#include "replay/score/store.h"

/*
 * Every shard looks at every source, so this reads only a trace's header or a run's seal. Neither
 * changes while a trace grows. What cannot be read goes by its name, and its shard will say so.
 */
static struct digest identity_of(const char *path)
{
    struct digest digest;
    AUTO(disk_check_error) struct error unreadable = { 0 };
    if (path_is_folder(path)) {
        AUTO_FREE char *seal = path_join(path, RUN_SEAL);
        if (path_is_file(seal) && digest_file(seal, &digest, &unreadable))
            return digest;
    } else if (path_is_file(path)) {
        AUTO(trace_reader_close) struct trace_reader reader = { 0 };
        const struct json *header = header_read(&reader, path);
        if (header)
            return digest_of(json_source(header));
    }
    return digest_of(span_of(path_name(path)));
}

struct roll {
    const struct list *paths;
    struct digest *identities;
};

static void identify_one(void *context, size_t index, size_t worker)
{
    struct roll *roll = context;
    (void)worker;
    roll->identities[index] = identity_of(roll->paths->items[index]);
}

/* A source keeps its shard while others come and go, so that the shard's stored cards serve again.
 */
static uint64_t lot_of(const struct digest *identity)
{
    uint64_t lot = 0;
    for (size_t i = 0; i < sizeof(lot); i++)
        lot = lot << 8 | identity->bytes[i];
    return lot;
}

void portion_take(struct portion *portion, const struct shard *asked, const struct list *labels,
                  const struct list *all)
{
    AUTO_FREE struct digest *identities = memory_new(all->count + 1, sizeof(*identities));
    workers_run(
        &(struct jobs){ all->count, &(struct roll){ all, identities }, .work = identify_one });
    shard_start(&portion->shard, asked, labels);
    portion->shard.total = all->count;
    portion->places = memory_new(all->count + 1, sizeof(*portion->places));
    for (size_t i = 0; i < all->count; i++) {
        portion->home = portion->home ?: store_home_of(all->items[i]);
        if (shard_takes(asked, lot_of(&identities[i]))) {
            portion->places[portion->paths.count] = i;
            list_add(&portion->paths, all->items[i]);
        }
    }
    qsort(identities, all->count, sizeof(*identities), order_by_digest);
    shard_note(&portion->shard, "sources",
               digest_of((struct span){ (char *)identities, all->count * sizeof(*identities) }));
}

void portion_put(struct json_writer *writer, const struct portion *portion)
{
    json_open_object(writer, "shard");
    shard_put_members(writer, &portion->shard);
    json_open_array(writer, "places");
    for (size_t i = 0; i < portion->paths.count; i++)
        json_put_integer(writer, NULL, (int64_t)portion->places[i]);
    json_close_array(writer);
    json_close_object(writer);
}

void portion_free(struct portion *portion)
{
    shard_free(&portion->shard);
    list_free(&portion->paths);
    free(portion->places);
    free(portion->home);
}
