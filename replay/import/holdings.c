#include "replay/import/holdings.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/trace/reader.h"
#include "replay/order.h"
#include "replay/store/catalog.h"

#include <fcntl.h>
#include <search.h>
#include <sys/file.h>

struct meeting {
    struct digest content;
    size_t count;
};

/* The node with that digest, which is a copy of `fresh` if there was none. */
static void *intern(void **tree, const void *fresh, size_t size)
{
    void **node = tfind(fresh, tree, order_by_digest)
        ?: tsearch(memcpy(memory_new(1, size), fresh, size), tree, order_by_digest);
    if (!node)
        memory_fail();
    return *node;
}

void holdings_add(struct holdings *holdings, const struct holding_key *key)
{
    intern(&holdings->stored, key, sizeof(*key));
}

static bool read_digest(const struct json *imported, const char *name, struct digest *digest)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return digest_parse(json_text(json_member(imported, name), &scratch), digest);
}

/* A trace that is cut short or altered does not hold its transcript. */
static void read_trace(struct holdings *holdings, const char *path)
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct trace_record record;
    struct holding_key key;
    AUTO(disk_check_error) struct error ignored = { 0 };
    if (!trace_reader_open(&reader, path, &ignored) || !trace_read(&reader, &record, &ignored))
        return;
    const struct json *imported = json_member(record.fields, "imported");
    if (!read_digest(imported, "digest", &key.transcript)
        || !read_digest(imported, "settings", &key.settings))
        return;
    while (trace_read(&reader, &record, &ignored))
        continue;
    if (reader.state == TRACE_WHOLE)
        holdings_add(holdings, &key);
}

bool holdings_open(struct holdings *holdings, const char *folder, struct error *err)
{
    AUTO(list_free) struct list paths = { 0 };
    if (!io_make_folders(folder, err))
        return error_advise(err, "Name a folder that you may write with -o DIR.");
    holdings->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (holdings->lock < 0 || flock(holdings->lock, LOCK_EX) < 0) {
        error_store_errno(err, "cannot use the folder %s", folder);
        return error_advise(err, "Name a folder that you may write with -o DIR.");
    }
    if (!catalog_scan(folder, false, &paths, err))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        read_trace(holdings, paths.items[i]);
    return true;
}

struct digest holdings_tell_apart(struct holdings *holdings, struct digest content)
{
    struct meeting *meeting =
        intern(&holdings->met, &(struct meeting){ content, 0 }, sizeof(struct meeting));
    AUTO_FREE char *number = string_format("%zu", ++meeting->count);
    return digest_chain(&content, span_of(number));
}

void holdings_next_file(struct holdings *holdings)
{
    tdestroy(holdings->met, free);
    holdings->met = NULL;
}

enum holding_state holdings_find(const struct holdings *holdings, const struct holding_key *key)
{
    struct holding_key **found = tfind(key, &holdings->stored, order_by_digest);
    if (!found)
        return HOLDING_ABSENT;
    return order_by_digest(&(*found)->settings, &key->settings) == 0 ? HOLDING_SAME
                                                                     : HOLDING_DIFFERENT;
}

void holdings_free(struct holdings *holdings)
{
    holdings_next_file(holdings);
    tdestroy(holdings->stored, free);
    close_fd(&holdings->lock);
}
