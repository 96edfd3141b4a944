#include "supervisor/root/walk.h"

#include <dirent.h>
#include <fcntl.h>

static void close_folder(DIR **folder)
{
    int saved = errno;
    closedir(*folder);
    errno = saved;
}

static bool visit(struct walk *walk, int folder, const char *name)
{
    struct walk_entry entry = { .folder = folder, .name = name };
    if (fstatat(folder, name, &entry.status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT || errno == EACCES;

    size_t size = walk->path.size;
    if (size > 0)
        buffer_append_byte(&walk->path, '/');
    buffer_append_string(&walk->path, name);
    entry.path = buffer_string(&walk->path);
    walk->visited++;
    walk->depth++;
    bool going = walk->visit(walk, &entry);
    walk->depth--;
    if (going)
        walk->path.size = size; /* Otherwise it names the entry that failed. */
    return going;
}

bool walk_into(struct walk *walk, int parent, const char *name)
{
    if (walk->depth >= WALK_DEPTH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *opened = fd < 0 ? NULL : fdopendir(fd);
    if (!opened)
        return false;
    AUTO(close_folder) DIR *folder = opened;
    take_fd(&fd);

    for (const struct dirent *entry; (errno = 0, entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0
            && !visit(walk, dirfd(folder), entry->d_name))
            return false;
    return errno == 0;
}

void walk_free(struct walk *walk)
{
    buffer_free(&walk->path);
}
