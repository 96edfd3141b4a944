#include "replay/archive/inventory.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/json/number.h"
#include "common/json/reader.h"
#include "common/memory.h"
#include "common/path.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <sys/stat.h>

/* About 1.6 million traces. */
#define LEDGER_BYTES_MAX (1024 * MIB)
#define ENTRY_BYTES_MAX (4 * KIB)

static int compare_ids(const void *left, const void *right)
{
    return strcmp(((const struct holding *)left)->id, ((const struct holding *)right)->id);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct holding *)left)->name, ((const struct holding *)right)->name);
}

static struct holding *look_up(void *const *tree, const char *key,
                               int (*compare)(const void *, const void *))
{
    AUTO_FREE char *copy = string_copy(key);
    struct holding **found = tfind(&(struct holding){ .name = copy, .id = copy }, tree, compare);
    return found ? *found : NULL;
}

const struct holding *inventory_named(const struct inventory *inventory, const char *name)
{
    return look_up(&inventory->by_name, name, compare_names);
}

const struct holding *inventory_find(const struct inventory *inventory, const char *id)
{
    return look_up(&inventory->by_id, id, compare_ids);
}

static void hold(struct inventory *inventory, struct holding opened)
{
    struct holding *holding = memory_new(1, sizeof(*holding));
    *holding = opened;
    inventory->holdings =
        memory_extend(inventory->holdings, inventory->count, sizeof(struct holding *));
    inventory->holdings[inventory->count++] = holding;
    struct holding **named = tsearch(holding, &inventory->by_name, compare_names);
    if (!named || !tsearch(holding, &inventory->by_id, compare_ids))
        memory_fail();
    (*named)->superseded = *named != holding;
    *named = holding;
}

/* NULL unless it can name a file in the folder, and none outside. */
static char *read_name(const struct json *entry, const char *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name;
    bool valid = json_member_bytes(entry, key, &scratch, &name) && name.size > 0
        && name.size <= NAME_MAX && !span_has(name, '/') && !span_has(name, '\0')
        && !span_is(name, ".") && !span_is(name, "..");
    return valid ? span_copy(name) : NULL;
}

static bool read_time(const struct json *entry, const char *key, int64_t *wall)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return clock_parse(json_text(json_member(entry, key), &scratch), wall);
}

/* The first seal stands, so that no later entry can vouch for a trace that has changed. */
static const char *seal(struct holding *holding, const struct json *entry, bool recovered)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct ledger_seal read = { .is_signed = json_is_true(json_member(entry, "signed")) };
    if (!digest_parse(json_text(json_member(entry, "digest"), &scratch), &read.digest)
        || !json_to_integer(json_member(entry, "bytes"), &read.bytes)
        || !read_time(entry, "first", &read.first) || !read_time(entry, "last", &read.last))
        return "it lacks a digest, a size or a time";
    read.last += NS_PER_MS - 1;
    if (!holding->sealed) {
        holding->seal = read;
        holding->recovered = recovered;
    }
    holding->sealed = true;
    return NULL;
}

static const char *apply_to_trace(struct inventory *inventory, enum ledger_type type,
                                  const struct json *entry)
{
    AUTO_FREE char *name = read_name(entry, "trace");
    AUTO_FREE char *id = json_copy_text(json_member(entry, "id"));
    int64_t time;
    if (!name || !id || !read_time(entry, "time", &time))
        return "it lacks a file's name, an id or a time";
    struct holding *holding = look_up(&inventory->by_id, id, compare_ids);
    if (type == LEDGER_OPEN && holding)
        return "it opens a trace for the second time";
    if (type == LEDGER_OPEN) {
        hold(
            inventory,
            (struct holding){ .name = take_string(&name), .id = take_string(&id), .opened = time });
        return NULL;
    }

    /* A start makes these two for whatever it finds, so they put nothing on the list. */
    if (!holding || strcmp(holding->name, name) != 0)
        return type == LEDGER_DISCARD || type == LEDGER_RECOVER ? NULL
                                                                : "its trace was never opened";
    if (type == LEDGER_CLOSE || type == LEDGER_RECOVER)
        return seal(holding, entry, type == LEDGER_RECOVER);
    if (type == LEDGER_PRUNE) {
        bool was_missing = json_text_is(json_member(entry, "reason"), PRUNE_REASON_MISSING);
        holding->fate = was_missing ? FATE_WRITTEN_OFF : FATE_PRUNED;
        holding->pruned_by = inventory->entries + 1;
    } else if (!holding->sealed) {
        holding->fate = FATE_DISCARDED;
    }
    return NULL;
}

/* Returns what is wrong with the entry, or NULL. */
static const char *apply(struct inventory *inventory, const struct json *entry)
{
    const struct json *name = json_member(entry, "type");
    if (!json_is(name, JSON_STRING))
        return "it is no JSON object with a type";
    enum ledger_type type = LEDGER_START;
    while (type < LEDGER_TYPES && !json_text_is(name, ledger_type_name(type)))
        type++;
    if ((type == LEDGER_START) != (inventory->entries == 0))
        return "the start is not the first entry";
    int64_t format;
    if (type == LEDGER_START
        && (!json_to_integer(json_member(entry, "format"), &format) || format != LEDGER_FORMAT))
        return "its format is not 1, so it may need a newer bellglass";
    return type == LEDGER_START || type == LEDGER_TYPES ? NULL
                                                        : apply_to_trace(inventory, type, entry);
}

static void fault(struct inventory *inventory, size_t line, const char *problem)
{
    if (!problem || inventory->state == INVENTORY_INVALID)
        return;
    inventory->state = INVENTORY_INVALID;
    error_store(&inventory->problem, ERROR_INVALID, "%s is altered at line %zu: %s",
                inventory->path, line, problem);
    error_store_recovery(&inventory->problem,
                         "Do not rely on this ledger. Look for an untouched copy.");
}

static void read_lines(struct inventory *inventory, struct span text)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct digest chain = { 0 };
    const char *start = text.data; /* Of what the next hash covers. */
    size_t number = 1;
    if (span_starts_with(text, "\xEF\xBB\xBF") || span_starts_with(text, "\xFF\xFE"))
        fault(inventory, 1, "an editor has saved it, with a byte-order mark");
    for (struct span line; span_has(text, '\n') && span_split(&text, '\n', &line); number++) {
        struct span covered;
        struct digest hash;
        if (span_ends_with(line, LEDGER_TORN)) {
            inventory->torn++;
        } else if (line.size > ENTRY_BYTES_MAX || !ledger_split_line(line, &covered, &hash)) {
            fault(inventory, number,
                  span_ends_with(line, "\r") ? "it ends in CRLF, as if it was copied as text"
                                             : "it is no entry");
        } else {
            chain = digest_chain(
                &chain, (struct span){ start, (size_t)(covered.data - start) + covered.size });
            if (!digest_equals(&chain, &hash))
                fault(inventory, number,
                      "it was changed, or lines before it were added or removed");
            fault(inventory, number, apply(inventory, json_parse(&reader, line)));
            *ARRAY_PUSH(inventory->heads, inventory->entries) = chain = hash;
            start = line.data + line.size + 1;
        }
    }
    inventory->torn += text.size > 0;
    if (text.size > 0 && inventory->state == INVENTORY_INTACT)
        inventory->state = INVENTORY_CUT;
}

/* The lock is held only to learn a size at which no entry is half written. */
static bool read_file(const char *path, struct buffer *text)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status;
    ledger_lock(fd, F_RDLCK);
    bool known = fstat(fd, &status) == 0;
    ledger_lock(fd, F_UNLCK);
    if (!known)
        return false;
    errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size > LEDGER_BYTES_MAX
        || !io_read_all(fd, buffer_reserve(text, (size_t)status.st_size), (size_t)status.st_size))
        return false;
    text->size = (size_t)status.st_size;
    return true;
}

void inventory_read(struct inventory *inventory, const char *folder)
{
    *inventory =
        (struct inventory){ .path = path_join(folder, LEDGER_NAME), .state = INVENTORY_INTACT };
    AUTO_FREE char *marks = path_join(folder, LEDGER_MARKS_NAME);
    bool had_ledger = path_is_folder(marks); /* Made after the ledger, so looked at before. */
    AUTO(buffer_free) struct buffer text = { 0 };
    if (read_file(inventory->path, &text)) {
        inventory->bytes = (int64_t)text.size;
        read_lines(inventory, buffer_span(&text));
    } else if (errno == ENOENT && !had_ledger) {
        inventory->state = INVENTORY_ABSENT;
    } else if (errno == EFBIG) {
        inventory->state = INVENTORY_INVALID;
        io_refuse_size(inventory->path, LEDGER_BYTES_MAX, &inventory->problem);
        error_store_recovery(&inventory->problem,
                             "Verify its traces one by one, and record into a new folder.");
        inventory->problem.kind = ERROR_INVALID;
    } else {
        inventory->state = INVENTORY_INVALID;
        error_store_errno(&inventory->problem, "cannot read the ledger %s", inventory->path);
        error_store_recovery(&inventory->problem,
                             "This folder has had one. Look for a copy that you may read.");
        inventory->problem.kind = ERROR_INVALID;
    }
}

size_t inventory_place_of(const struct inventory *inventory, const struct digest *head)
{
    for (size_t place = inventory->entries; place > 0; place--)
        if (digest_equals(&inventory->heads[place - 1], head))
            return place;
    return 0;
}

bool inventory_is_stale(const struct inventory *inventory)
{
    struct stat status;
    return disk_stat(inventory->path, &status) && status.st_size != inventory->bytes;
}

static void keep_node(void *node)
{
    (void)node;
}

void inventory_free(struct inventory *inventory)
{
    tdestroy(inventory->by_id, keep_node);
    tdestroy(inventory->by_name, keep_node);
    for (size_t i = 0; i < inventory->count; i++) {
        free(inventory->holdings[i]->name);
        free(inventory->holdings[i]->id);
        free(inventory->holdings[i]);
    }
    free(inventory->holdings);
    free(inventory->heads);
    free(inventory->path);
    *inventory = (struct inventory){ 0 };
}
