#include "replay/tree.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define DEPTH_MAX 300
#define FOLDER_FLAGS (O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static bool names_at(int parent, const char *name, struct list *names)
{
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | FOLDER_FLAGS);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        disk_check_answer(name);
        return false;
    }
    take_fd(&fd);
    for (const struct dirent *entry; (entry = disk_next_entry(folder, name));)
        list_add(names, entry->d_name);
    int cause = errno;
    closedir(folder);
    list_sort(names);
    errno = cause;
    return cause == 0;
}

bool tree_names(const char *folder, struct list *names)
{
    return names_at(AT_FDCWD, folder, names);
}

int tree_open_parent(const char *top, const char *relative)
{
    int folder = open(top, O_PATH | FOLDER_FLAGS);
    struct span part, rest = span_of(relative);
    while (folder >= 0 && span_has(rest, '/') && span_split(&rest, '/', &part)) {
        AUTO_FREE char *name = span_copy(part);
        AUTO_CLOSE int above = folder;
        errno = EINVAL;
        if (span_is(part, "..") || (mkdirat(above, name, 0700) < 0 && errno != EEXIST))
            return -1;
        folder = openat(above, name, O_PATH | FOLDER_FLAGS);
    }
    return folder;
}

bool tree_write(const char *top, const char *relative, struct span content, mode_t mode)
{
    AUTO_CLOSE int parent = tree_open_parent(top, relative);
    AUTO_CLOSE int fd = parent < 0
        ? -1
        : openat(parent, path_name(relative), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && io_write_all(fd, content.data, content.size) && fchmod(fd, mode) == 0;
}

static void remove_at(int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || depth > DEPTH_MAX)
        return;
    AUTO(list_free) struct list names = { 0 };
    AUTO_CLOSE int folder = openat(parent, name, O_PATH | FOLDER_FLAGS);
    names_at(folder, ".", &names);
    for (size_t i = 0; i < names.count; i++)
        remove_at(folder, names.items[i], depth + 1);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void tree_remove(const char *path)
{
    remove_at(AT_FDCWD, path, 0);
}
