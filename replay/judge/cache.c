#include "replay/judge/cache.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/path.h"

#include <sys/stat.h>

#define REPLY_MAX (4 * MIB)

static char *cache_folder(void)
{
    AUTO_FREE char *cache = path_xdg("XDG_CACHE_HOME", ".cache");
    return path_join(cache, "judge");
}

static bool is_own(const char *folder)
{
    struct stat status;
    return disk_stat(folder, &status) && status.st_uid == geteuid()
        && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

bool cache_recall(const struct digest *key, struct buffer *reply)
{
    AUTO_FREE char *folder = cache_folder();
    AUTO_FREE char *path = path_join(folder, digest_format(key).hex);
    struct error missing;
    return is_own(folder) && path_is_file(path) && io_read_file(path, REPLY_MAX, reply, &missing);
}

bool cache_keep(const struct digest *key, struct span reply, struct error *err)
{
    AUTO_FREE char *folder = cache_folder();
    AUTO_FREE char *path = path_join(folder, digest_format(key).hex);
    return io_make_folders(folder, err)
        && (is_own(folder) || error_set(err, ERROR_HOST, "others may write to %s", folder))
        && io_replace_file(path, reply, err);
}
