#include "common/trace/ahead.h"

#include "common/json/copy.h"
#include "common/json/document.h"
#include "common/memory.h"
#include "common/workers.h"

/* After each such stretch of records, a thread is asked for. A short trace is not worth one. */
#define STRETCH_BYTES (256 * KIB)

/* A batch is handed over at the first size. A record past the second is lent, and not copied. */
#define BATCH_BYTES (256 * KIB)
#define COPY_BYTES_MAX (768 * KIB)
#define BATCHES ((size_t)8)

#define CACHE_LINE ((size_t)64)
#define FETCH_AHEAD (2 * KIB)

/* The copies of its fields and of its inner value follow it. */
struct entry {
    struct trace_record record;
    size_t size;
};

struct batch {
    char *entries;
    size_t size;
    bool is_last;
};

struct relay {
    struct trace_reader *reader;
    struct trace_screen screen;
    struct error *err;
    struct batch batches[BATCHES];

    pthread_mutex_t lock; /* Over the two counts, which say whose each batch is. */
    pthread_cond_t moved;
    size_t filled;
    size_t emptied;
};

static bool read_one(struct trace_reader *reader, struct trace_screen screen,
                     struct trace_record *record, struct error *err)
{
    if (!trace_read(reader, record, err))
        return false;
    record->screened = screen.passes && screen.passes(screen.context, record);
    return true;
}

/* Waits until at most so many batches are the caller's, and gives the next one, empty. */
static struct batch *await_room(struct relay *relay, size_t most)
{
    pthread_mutex_lock(&relay->lock);
    while (relay->filled - relay->emptied > most)
        pthread_cond_wait(&relay->moved, &relay->lock);
    pthread_mutex_unlock(&relay->lock);

    struct batch *batch = &relay->batches[relay->filled % BATCHES];
    if (!batch->entries)
        batch->entries =
            memory_resize(NULL, BATCH_BYTES + sizeof(struct entry) + COPY_BYTES_MAX, 1);
    batch->size = 0;
    return batch;
}

static const struct batch *await_batch(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    while (relay->filled == relay->emptied)
        pthread_cond_wait(&relay->moved, &relay->lock);
    pthread_mutex_unlock(&relay->lock);
    return &relay->batches[relay->emptied % BATCHES];
}

static void hand_over(struct relay *relay, size_t *count)
{
    pthread_mutex_lock(&relay->lock);
    ++*count;
    pthread_mutex_unlock(&relay->lock);
    pthread_cond_signal(&relay->moved);
}

/* What the reading thread has to itself. */
struct desk {
    struct trace_reader reader;
    struct trace_screen screen;
    struct error *err;
    struct document inner;
};

static void add_inner(struct desk *desk, struct entry *entry)
{
    const struct json *string =
        desk->screen.find_inner ? desk->screen.find_inner(&entry->record) : NULL;
    if (!string || string->size > BATCH_BYTES)
        return;
    const struct json *inner =
        json_parse(&desk->inner.reader, json_text(string, &desk->inner.text));
    if (!inner || entry->size + json_copy_size(inner) > COPY_BYTES_MAX)
        return;
    entry->record.inner = json_copy(inner, (char *)entry + entry->size);
    entry->size += json_copy_size(inner);
}

/* Returns false where the last record is only lent, so that the reader must stand still. */
static bool fill(struct batch *batch, struct desk *desk)
{
    for (size_t size = 0; size < BATCH_BYTES; batch->size = size) {
        struct entry *entry = (void *)(batch->entries + size);
        if (!read_one(&desk->reader, desk->screen, &entry->record, desk->err)) {
            batch->is_last = true;
            break;
        }
        size_t copy_size = json_copy_size(entry->record.fields);
        entry->size = sizeof(*entry);
        if (copy_size > COPY_BYTES_MAX) {
            batch->size += entry->size;
            return false;
        }
        record_move(&entry->record, json_copy(entry->record.fields, entry + 1));
        entry->size += copy_size;
        add_inner(desk, entry);
        size += entry->size;
    }
    return true;
}

/* It works on copies, since a cache line that one thread writes is slow for the other. */
static void read_on(void *context)
{
    struct relay *relay = context;
    struct desk desk = { *relay->reader, relay->screen, .err = relay->err };
    json_reader_free(&desk.reader.json);
    for (bool is_free = true, is_last = false; !is_last; hand_over(relay, &relay->filled)) {
        struct batch *place = await_room(relay, is_free ? BATCHES - 1 : 0);
        struct batch batch = *place;
        is_free = fill(&batch, &desk);
        is_last = batch.is_last;
        *place = batch;
    }
    *relay->reader = desk.reader;
    document_free(&desk.inner);
}

/* False, with nothing read, where no thread is to be had. */
static bool relay_rest(struct trace_reader *reader, struct trace_screen screen, trace_visit *visit,
                       void *context, struct error *err)
{
    struct relay relay = { reader, screen, err, .lock = PTHREAD_MUTEX_INITIALIZER,
                           .moved = PTHREAD_COND_INITIALIZER };
    pthread_t thread;
    if (!workers_hire(&thread, read_on, &relay))
        return false;
    for (bool is_last = false; !is_last; hand_over(&relay, &relay.emptied)) {
        const struct batch batch = *await_batch(&relay);
        for (size_t at = 0, fetched = 0; at < batch.size;) {
            const struct entry *entry = (void *)(batch.entries + at);
            at += entry->size;
            /* The other processor wrote it, so it is far away. */
            for (; fetched < size_min(at + FETCH_AHEAD, batch.size); fetched += CACHE_LINE)
                __builtin_prefetch(batch.entries + fetched);
            visit(context, &entry->record);
        }
        is_last = batch.is_last;
    }
    pthread_join(thread, NULL);
    for (size_t i = 0; i < BATCHES; i++)
        free(relay.batches[i].entries);
    return true;
}

void trace_read_screened(struct trace_reader *reader, struct trace_screen screen,
                         trace_visit *visit, void *context, struct error *err)
{
    size_t stretch = 0;
    for (struct trace_record record; read_one(reader, screen, &record, err);) {
        visit(context, &record);
        stretch += record.fields->size;
        if (stretch >= STRETCH_BYTES && relay_rest(reader, screen, visit, context, err))
            return;
        stretch %= STRETCH_BYTES;
    }
}
