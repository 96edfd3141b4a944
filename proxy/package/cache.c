#include "proxy/package/cache.h"

#include "common/digest.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define RECORD "package.json"
#define FOLDER_PREFIX "tree-"
#define NAME_BYTES ((size_t)60)

char *package_cache_folder(void)
{
    AUTO_FREE char *folder = path_xdg("XDG_CACHE_HOME", ".cache");
    return path_resolve_existing(folder);
}

/* The spec, for people, and a digest of all that decides what is installed. */
static char *entry_name(const struct manager *manager, const struct order *order)
{
    AUTO(buffer_free) struct buffer key = { 0 };
    struct json_writer json = { .out = &key };
    json_put_string(&json, NULL, order->registry);
    json_put_list(&json, NULL, &order->specs);
    json_put_list(&json, NULL, &order->options);
    struct digest digest = digest_of(buffer_span(&key));

    AUTO_FREE char *spec = span_copy(span_head(span_of(order->specs.items[0]), NAME_BYTES));
    for (char *at = spec; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '.')
            *at = '-';
    return string_format("packages/%s-%s-%.32s", manager->name, spec + (*spec == '-'),
                         digest_format(&digest).hex);
}

bool cache_open(struct cache_entry *entry, const struct manager *manager, const struct order *order,
                struct error *err)
{
    AUTO_FREE char *cache = package_cache_folder();
    AUTO_FREE char *name = entry_name(manager, order);
    *entry = (struct cache_entry){ path_join(cache, name), -1 };
    if (!io_make_folders(entry->path, err))
        return error_advise(err, "Set XDG_CACHE_HOME to a folder that you may write.");
    entry->lock = open(entry->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (entry->lock >= 0 && TEMP_FAILURE_RETRY(flock(entry->lock, LOCK_EX)) == 0)
        || error_errno(err, "cannot lock %s", entry->path);
}

void cache_close(struct cache_entry *entry)
{
    free(entry->path);
    close_fd(&entry->lock);
}

bool cache_load(const struct cache_entry *entry, struct package *package, struct error *err)
{
    AUTO_FREE char *path = path_join(entry->path, RECORD);
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    if (!disk_has(path) || !io_read_file(path, 16 * MIB, &text, err))
        return false;
    const struct json *record = json_parse(&reader, buffer_span(&text));
    AUTO_FREE char *folder = json_copy_text(json_member(record, "folder"));
    package->folder = folder ? path_join(entry->path, folder) : NULL;
    package->name = json_copy_text(json_member(record, "name"));
    package->version = json_copy_text(json_member(record, "version"));
    package->integrity = json_copy_text(json_member(record, "integrity"));
    package->program = json_copy_text(json_member(record, "program"));
    if (package->folder && package->name && package->version && path_is_folder(package->folder))
        return true;
    error_store(err, ERROR_HOST, "the package in %s is damaged", entry->path);
    return error_advise(err, "Fetch it again with --refresh. That may bring a newer version.");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

/* An install script may have left folders that their owner cannot empty. */
static int unlock_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)place;
    if (type == FTW_D || type == FTW_DNR)
        chmod(path, 0700);
    return 0;
}

void cache_discard(const char *folder)
{
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0)
        return;
    nftw(folder, unlock_entry, 64, FTW_PHYS | FTW_MOUNT);
    nftw(folder, remove_entry, 64, FTW_PHYS | FTW_DEPTH | FTW_MOUNT);
}

bool cache_hold(struct package *package, struct error *err)
{
    AUTO_CLOSE int fd = open(package->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)) < 0)
        return error_errno(err, "cannot lock %s", package->folder);
    package->hold = take_fd(&fd);
    return true;
}

void cache_sweep(const struct cache_entry *entry, const char *kept)
{
    DIR *folder = disk_open_folder(entry->path);
    for (const struct dirent *found; folder && (found = readdir(folder));) {
        AUTO_FREE char *path = path_join(entry->path, found->d_name);
        if (span_starts_with(span_of(found->d_name), FOLDER_PREFIX) && strcmp(path, kept) != 0)
            cache_discard(path);
    }
    if (folder)
        closedir(folder);
}

char *cache_new_folder(const struct cache_entry *entry, struct error *err)
{
    AUTO_FREE char *path = path_join(entry->path, FOLDER_PREFIX "XXXXXX");
    if (mkdtemp(path))
        return take_string(&path);
    error_store_errno(err, "cannot make a folder in %s", entry->path);
    return NULL;
}

bool cache_store(const struct cache_entry *entry, const struct package *package, struct error *err)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer json = { .out = &text };
    json_open_object(&json, NULL);
    json_put_string(&json, "folder", path_name(package->folder));
    json_put_string(&json, "name", package->name);
    json_put_string(&json, "version", package->version);
    json_put_string(&json, "integrity", package->integrity);
    json_put_string(&json, "program", package->program);
    json_close_object(&json);
    json_end_line(&json);

    AUTO_FREE char *path = path_join(entry->path, RECORD);
    return io_replace_file(path, buffer_span(&text), err);
}
