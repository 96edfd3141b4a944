#include "replay/archive/shelf.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/format.h"
#include "common/workers.h"
#include "replay/store/catalog.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Fewer are read one at a time, so that a few huge traces need the memory of one. */
#define SLOTS_PER_WORKER ((size_t)8)

static struct shelf *add_shelf(struct shelves *shelves)
{
    struct shelf *shelf = memory_new(1, sizeof(*shelf));
    shelf->first = shelves->slot_count;
    shelves->items = memory_extend(shelves->items, shelves->count, sizeof(struct shelf *));
    shelves->items[shelves->count++] = shelf;
    return shelf;
}

static void add_slot(struct shelves *shelves, struct shelf *shelf, char *path,
                     const struct holding *holding)
{
    struct slot *slot = ARRAY_PUSH(shelves->slots, shelves->slot_count);
    *slot = (struct slot){ .inventory = &shelf->inventory, .holding = holding };
    slot->path = path;
    shelf->count++;
}

/* The ledger is read after the scan, so it knows every trace that had begun by then. */
static void fill_shelf(struct shelves *shelves, const char *folder, char *const *paths,
                       size_t count)
{
    struct shelf *shelf = add_shelf(shelves);
    const struct inventory *inventory = &shelf->inventory;
    shelf->folder = string_copy(folder);
    inventory_read(&shelf->inventory, folder);
    for (size_t i = 0; i < inventory->count; i++) {
        const struct holding *holding = inventory->holdings[i];
        if (holding->fate == FATE_HELD)
            add_slot(shelves, shelf, path_join(folder, holding->name), holding);
    }

    /* A pruned trace that is back, as from a backup, is still held to its seal. */
    for (size_t i = 0; i < count; i++) {
        const char *name = path_name(paths[i]);
        const struct holding *holding = inventory_named(inventory, name);
        if (span_ends_with(span_of(name), TRACE_SUFFIX) && (!holding || holding->fate != FATE_HELD))
            add_slot(shelves, shelf, string_copy(paths[i]),
                     holding && holding->fate != FATE_DISCARDED ? holding : NULL);
    }
}

static struct span folder_of(const char *path)
{
    return (struct span){ path, (size_t)(path_name(path) - path) };
}

static int compare_by_folder(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = span_compare(folder_of(a), folder_of(b));
    return order ? order : strcmp(a, b);
}

bool shelves_add_folder(struct shelves *shelves, const char *folder, struct error *err)
{
    AUTO(list_free) struct list paths = { 0 };
    if (!catalog_scan(folder, true, &paths, err))
        return false;
    if (paths.count > 0)
        qsort(paths.items, paths.count, sizeof(*paths.items), compare_by_folder);
    for (size_t first = 0, end = 0; first < paths.count; first = end) {
        struct span place = folder_of(paths.items[first]);
        while (end < paths.count && span_equals(folder_of(paths.items[end]), place))
            end++;
        AUTO_FREE char *name = span_copy(span_head(place, place.size > 1 ? place.size - 1 : 1));
        fill_shelf(shelves, name, paths.items + first, end - first);
    }
    return true;
}

bool shelves_gather(struct shelves *shelves, const struct list *names, const char *trace_folder,
                    struct error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        AUTO(list_free) struct list found = { 0 };
        if (catalog_names_folder(name) ? !shelves_add_folder(shelves, name, err)
                                       : !catalog_find(name, trace_folder, &found, err))
            return false;
        if (found.count > 0)
            add_slot(shelves, add_shelf(shelves), string_copy(found.items[0]), NULL);
    }
    return true;
}

bool shelves_require_some(const struct shelves *shelves, const char *verb, const char *place,
                          struct error *err)
{
    for (size_t i = 0; i < shelves->count; i++) {
        const struct shelf *shelf = shelves->items[i];
        if (shelf->count > 0 || shelf->inventory.entries > 0
            || shelf->inventory.state == INVENTORY_INVALID)
            return true;
    }
    error_store(err, ERROR_INVALID, "there is nothing to %s in %s", verb, place);
    return error_advise(err,
                        "Name a trace or a folder with *" TRACE_SUFFIX
                        " files, or record one with `bellglass run`.");
}

void shelves_visit(const struct shelves *shelves,
                   void (*visit)(void *context, size_t index, size_t worker), void *context)
{
    size_t most = shelves->slot_count / SLOTS_PER_WORKER;
    workers_run(&(struct jobs){ shelves->slot_count, context, visit, .workers_max = most ?: 1 });
}

void shelves_free(struct shelves *shelves)
{
    for (size_t i = 0; i < shelves->slot_count; i++)
        free(shelves->slots[i].path);
    for (size_t i = 0; i < shelves->count; i++) {
        inventory_free(&shelves->items[i]->inventory);
        free(shelves->items[i]->folder);
        free(shelves->items[i]);
    }
    free(shelves->items);
    free(shelves->slots);
}

bool slot_is_missing(const struct slot *slot)
{
    return slot->holding
        && (slot->holding->superseded || (!disk_has(slot->path) && errno == ENOENT));
}

bool slot_ends_as_sealed(const struct slot *slot)
{
    const struct ledger_seal *seal = &slot->holding->seal;
    AUTO_CLOSE int fd = open(slot->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct stat status;
    struct digest link;
    return fd >= 0 && fstat(fd, &status) == 0 && status.st_size == seal->bytes
        && pread(fd, &link, DIGEST_SIZE, status.st_size - DIGEST_SIZE) == DIGEST_SIZE
        && digest_equals(&link, &seal->digest);
}
