#include "common/disk.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"

#include <fcntl.h>

/* The last four are those of a network file system, or of FUSE, that has lost its server. */
static bool is_hosts_fault(int number)
{
    return number == EIO || number == ENOMEM || number == EMFILE || number == ENFILE
        || number == ESTALE || number == ETIMEDOUT || number == ENOTCONN || number == EHOSTDOWN;
}

static _Noreturn void give_up(const char *cause)
{
    struct buffer text = { 0 };
    text_append_safe(&text, span_of(cause));
    buffer_append_string(&text, "\n  Mend that on this host, and try again.");
    memory_give_up(buffer_string(&text));
}

void disk_check_answer(const char *path)
{
    if (is_hosts_fault(errno))
        give_up(string_format("cannot look at %s: %s", path, strerror(errno)));
}

void disk_check_error(const struct error *err)
{
    if (is_hosts_fault(err->number))
        give_up(err->message);
}

static bool answered(bool yes, const char *path)
{
    if (!yes)
        disk_check_answer(path);
    return yes;
}

bool disk_stat(const char *path, struct stat *status)
{
    return answered(stat(path, status) == 0, path);
}

bool disk_lstat(const char *path, struct stat *status)
{
    return answered(lstat(path, status) == 0, path);
}

bool disk_allows(const char *path, int mode)
{
    return answered(access(path, mode) == 0, path);
}

bool disk_has(const char *path)
{
    return disk_allows(path, F_OK);
}

char *disk_real_path(const char *path)
{
    char *real = realpath(path, NULL);
    answered(real != NULL, path);
    return real;
}

char *disk_current_folder(void)
{
    char *folder = getcwd(NULL, 0);
    answered(folder != NULL, "the current folder");
    return folder;
}

bool disk_read_if_any(const char *path, size_t limit, struct buffer *into)
{
    if (!path_is_file(path))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return answered(fd >= 0 && io_read_rest(fd, limit, into), path);
}

DIR *disk_open_folder(const char *path)
{
    DIR *folder = opendir(path);
    answered(folder != NULL, path);
    return folder;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

const struct dirent *disk_next_entry(DIR *folder, const char *path)
{
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(folder);
    } while (entry && !is_child(entry));
    answered(entry != NULL, path);
    return entry;
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool is_folder(const char *path, const struct dirent *entry)
{
    struct stat status;
    return entry->d_type == DT_UNKNOWN ? disk_lstat(path, &status) && S_ISDIR(status.st_mode)
                                       : entry->d_type == DT_DIR;
}

static void note_blocked(const struct disk_walk *walk, const char *folder)
{
    disk_check_answer(folder);
    if (errno != ENOENT && walk->blocked)
        walk->blocked(walk->context, folder);
}

/* glibc's fts takes a listing that fails for one that ends. PATH_MAX bounds the recursion. */
static void walk_below(const struct disk_walk *walk, const char *folder)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_child, compare_entries);
    if (count < 0)
        note_blocked(walk, folder);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        bool has_entries = is_folder(path, entry);
        if (walk->visit(walk->context, path, entry->d_name, has_entries) && has_entries)
            walk_below(walk, path);
    }
}

void disk_walk(const struct disk_walk *walk, const char *root)
{
    struct stat status;
    if (!disk_stat(root, &status))
        note_blocked(walk, root);
    else if (S_ISDIR(status.st_mode) && walk->visit(walk->context, root, "", true))
        walk_below(walk, root);
}
