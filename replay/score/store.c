#include "replay/score/store.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/order.h"
#include "replay/score/ruleset.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

/* Only the holder of the lock writes it, so one name will do, and a kill leaves no litter. */
#define DRAFT ".draft"

#define SHARD_INFIX ".shard-"

/* Each line of the cards is {"digest":"blake2b256:HEX","card":CARD}; the last is {"checksum":…}. */
#define LINE_START "{\"digest\":\""
#define LINE_MIDDLE "\",\"card\":"
#define NAMED_SIZE (sizeof(((struct digest_text *)0)->named) - 1)

/* Text has no hole. A file with one may take nothing on the disk, and gigabytes once it is read. */
static bool has_hole(int fd, off_t size)
{
    off_t hole = lseek(fd, 0, SEEK_HOLE);
    return lseek(fd, 0, SEEK_SET) < 0 || (hole >= 0 && hole < size);
}

/* The folder may be a stranger's, so no link in it is followed, and no FIFO is waited for. */
static bool read_at(int folder, const char *name, struct buffer *into)
{
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
        && (size_t)status.st_size <= SCORE_FILE_BYTES_MAX && !has_hole(fd, status.st_size)
        && io_read_rest(fd, SCORE_FILE_BYTES_MAX, into);
}

static bool write_at(const struct store *store, const char *name, struct span content,
                     struct error *err)
{
    AUTO(buffer_free) struct buffer old = { 0 };
    if (read_at(store->fd, name, &old) && span_equals(buffer_span(&old), content))
        return true;
    unlinkat(store->fd, DRAFT, 0);
    AUTO_CLOSE int fd = openat(store->fd, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && io_write_all(fd, content.data, content.size) && fsync(fd) == 0
        && renameat(store->fd, DRAFT, store->fd, name) == 0)
        return true;
    error_store_errno(err, "cannot write %s/%s", store->path, name);
    unlinkat(store->fd, DRAFT, 0);
    return error_advise(err, "Keep the score elsewhere with --into DIR.");
}

static void append_checksum(struct buffer *out, struct span lines)
{
    struct digest digest = digest_of(lines);
    buffer_format(out, "{\"checksum\":\"%s\"}\n", digest_format(&digest).named);
}

static bool read_line(struct store *store, struct span line)
{
    struct stored_card card;
    struct span named = span_head(span_skip(line, strlen(LINE_START)), NAMED_SIZE);
    struct span rest = span_skip(line, strlen(LINE_START) + NAMED_SIZE);
    if (!span_starts_with(line, LINE_START) || !digest_parse(named, &card.digest)
        || !span_starts_with(rest, LINE_MIDDLE) || !span_ends_with(rest, "}")
        || (store->count > 0 && order_by_digest(&store->cards[store->count - 1], &card) >= 0))
        return false;
    card.json = span_skip(span_head(rest, rest.size - 1), strlen(LINE_MIDDLE));
    *ARRAY_PUSH(store->cards, store->count) = card;
    return true;
}

static void read_cards(struct store *store)
{
    if (!read_at(store->fd, SCORE_CARDS, &store->bytes))
        return;
    struct span lines = buffer_span(&store->bytes);
    const char *last = lines.size > 1 ? memrchr(lines.data, '\n', lines.size - 1) : NULL;
    lines.size = last ? (size_t)(last + 1 - lines.data) : 0;
    AUTO(buffer_free) struct buffer checksum = { 0 };
    append_checksum(&checksum, lines);
    store->damaged =
        !span_equals(span_skip(buffer_span(&store->bytes), lines.size), buffer_span(&checksum));
    for (struct span line; !store->damaged && span_split(&lines, '\n', &line);)
        store->damaged = !read_line(store, line);
    if (store->damaged)
        store->count = 0;
}

static int enter(int parent, const char *name)
{
    if (mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
        return -1;
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
}

static bool open_usual(struct store *store, const char *folder, const char *name, struct error *err)
{
    AUTO_FREE char *scores = path_join(folder, SCORES_FOLDER);
    store->path = path_join(scores, name);
    AUTO_CLOSE int parent = enter(AT_FDCWD, scores);
    store->fd = parent < 0 ? -1 : enter(parent, name);
    if (store->fd >= 0)
        return true;
    error_store_errno(err, "cannot keep the score in %s", scores);
    return error_advise(err, "Name a folder for it with --into DIR.");
}

static bool open_named(struct store *store, const char *path, struct error *err)
{
    store->path = string_copy(path);
    store->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return store->fd >= 0 || error_errno(err, "cannot open the folder %s", path);
}

static void close_listing(DIR **listing)
{
    if (*listing)
        closedir(*listing);
}

static bool is_empty(const char *path)
{
    AUTO(close_listing) DIR *listing = disk_open_folder(path);
    for (const struct dirent *entry; listing && (entry = disk_next_entry(listing, path));)
        if (strcmp(entry->d_name, DRAFT) != 0)
            return false;
    return listing;
}

static bool refuse_into(const struct store *store, bool is_score, struct error *err)
{
    error_store(err, ERROR_USAGE,
                is_score ? "%s holds verdicts under other rules"
                         : "%s is not empty, and is no score",
                store->path);
    return error_advise(err, "Name a new or empty folder with --into. Nothing was changed.");
}

/* Shards that were all given one --into would replace each other's heads. */
static bool check_tenant(const struct store *store, const struct shard *shard, struct error *err)
{
    AUTO(document_free) struct document head = { 0 };
    AUTO(shard_free) struct shard held = { 0 };
    if (!store_peek(store->path, &head))
        return true;
    const struct json *tenant = json_member(head.root, "shard");
    if (json_member(tenant, "places"))
        shard_read(&held, tenant);
    if (held.index == shard->index && held.count == shard->count)
        return true;
    AUTO_FREE char *what = held.count == 0
        ? string_copy("a whole job")
        : string_format("shard %zu of %zu", held.index, held.count);
    error_store(err, ERROR_USAGE, "%s holds the score of %s", store->path, what);
    return error_advise(err, "Give each shard, and their merge, a folder of its own with --into.");
}

static char *usual_name(const struct document *ruleset, const struct shard *shard)
{
    struct digest hash = ruleset_hash(ruleset);
    struct digest_text text = digest_format(&hash);
    return shard->count == 0
        ? string_copy(text.hex)
        : string_format("%s" SHARD_INFIX "%zu-of-%zu", text.hex, shard->index, shard->count);
}

bool store_open(struct store *store, const char *folder, const char *into,
                const struct document *ruleset, const struct shard *shard, struct error *err)
{
    AUTO_FREE char *name = usual_name(ruleset, shard);
    if (into ? !io_make_folders(into, err) || !open_named(store, into, err)
             : !open_usual(store, folder, name, err))
        return false;
    if (TEMP_FAILURE_RETRY(flock(store->fd, LOCK_EX)) < 0)
        return error_errno(err, "cannot lock %s", store->path);

    AUTO(buffer_free) struct buffer held = { 0 };
    bool is_score = read_at(store->fd, SCORE_RULESET, &held);
    if (is_score && span_equals(buffer_span(&held), buffer_span(&ruleset->text))) {
        read_cards(store);
        return !into || check_tenant(store, shard, err);
    }
    if (into && !is_empty(store->path))
        return refuse_into(store, is_score, err);

    /* Cards under an altered ruleset must not outlast its repair. */
    unlinkat(store->fd, SCORE_CARDS, 0);
    return write_at(store, SCORE_RULESET, buffer_span(&ruleset->text), err);
}

char *store_home_of(const char *source)
{
    AUTO_FREE char *real = disk_real_path(source);
    return !real || path_is_folder(real) ? take_string(&real) : path_parent(real);
}

char *store_home(const char *score)
{
    AUTO_FREE char *parent = path_parent(score);
    return strcmp(path_name(parent), SCORES_FOLDER) == 0 ? path_parent(parent) : NULL;
}

bool store_peek(const char *score, struct document *head)
{
    AUTO(store_close) struct store store = { .fd = -1 };
    struct error unreadable;
    return open_named(&store, score, &unreadable)
        && store_load(&store, SCORE_HEAD, head, &unreadable);
}

bool store_visit(struct store *store, const char *path, struct error *err)
{
    if (!open_named(store, path, err))
        return error_recast(err, ERROR_INVALID);

    /* Where the file system has no locks, it has no writer either. */
    TEMP_FAILURE_RETRY(flock(store->fd, LOCK_SH));
    read_cards(store);
    return true;
}

bool store_load(const struct store *store, const char *name, struct document *document,
                struct error *err)
{
    document->reader.wrapped = true;
    if (read_at(store->fd, name, &document->text) && document_parse(document))
        return true;
    error_store(err, ERROR_INVALID, "%s/%s is missing or damaged", store->path, name);
    return error_advise(err, "Make the score again with `bellglass score`.");
}

bool store_recall(const struct store *store, struct card *card)
{
    const struct stored_card *found = store->count == 0
        ? NULL
        : bsearch(&card->digest, store->cards, store->count, sizeof(*found), order_by_digest);
    if (!found)
        return false;
    buffer_append(&card->document.text, found->json);
    card->reused = json_is(json_member(document_parse(&card->document), "sheets"), JSON_ARRAY);
    return card->reused;
}

static void append_lines(struct buffer *out, const struct store *store, const struct card *cards,
                         size_t count)
{
    AUTO_FREE struct stored_card *fresh = memory_new(count + 1, sizeof(struct stored_card));
    size_t fresh_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!cards[i].problem)
            fresh[fresh_count++] =
                (struct stored_card){ cards[i].digest, buffer_span(&cards[i].document.text) };
    qsort(fresh, fresh_count, sizeof(*fresh), order_by_digest);

    const struct stored_card *previous = NULL;
    for (size_t old = 0, new = 0; old < store->count || new < fresh_count;) {
        bool takes_fresh = old == store->count
            || (new < fresh_count &&order_by_digest(&fresh[new], &store->cards[old]) <= 0);
        const struct stored_card *next = takes_fresh ? &fresh[new ++] : &store->cards[old++];
        if (previous && order_by_digest(previous, next) == 0)
            continue;
        previous = next;
        buffer_format(out, LINE_START "%s" LINE_MIDDLE, digest_format(&next->digest).named);
        buffer_append(out, next->json);
        buffer_append_string(out, "}\n");
    }
}

bool store_save(struct store *store, const struct card *cards, size_t count, struct span head,
                struct error *err)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    append_lines(&text, store, cards, count);
    append_checksum(&text, buffer_span(&text));
    if (!write_at(store, SCORE_CARDS, buffer_span(&text), err)
        || !write_at(store, SCORE_HEAD, head, err))
        return false;

    /* The folder's time tells which score is the latest. */
    futimens(store->fd, NULL);
    return true;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

bool store_last_ruleset(const char *folder, struct document *ruleset)
{
    AUTO_FREE char *scores = path_join(folder, SCORES_FOLDER);
    int fd = open(scores, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    AUTO(close_listing) DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        disk_check_answer(scores);
    AUTO_FREE char *last = NULL;
    struct timespec last_time = { 0 };
    for (const struct dirent *entry; listing && (entry = disk_next_entry(listing, scores));) {
        AUTO_FREE char *path = path_join(scores, entry->d_name);
        struct stat status;
        if (entry->d_name[0] != '.' && !strstr(entry->d_name, SHARD_INFIX)
            && disk_lstat(path, &status) && S_ISDIR(status.st_mode)
            && is_later(status.st_mtim, last_time)) {
            last_time = status.st_mtim;
            string_replace(&last, path_join(entry->d_name, SCORE_RULESET));
        }
    }
    ruleset->reader.wrapped = true;
    errno = 0;
    if (last && read_at(dirfd(listing), last, &ruleset->text))
        return document_parse(ruleset);
    disk_check_answer(scores);
    return false;
}

void store_close(struct store *store)
{
    close_fd(&store->fd);
    buffer_free(&store->bytes);
    free(store->cards);
    free(store->path);
}
