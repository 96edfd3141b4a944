#include "replay/store/own.h"

#include "common/disk.h"

#include <sys/stat.h>

bool own_check(const char *path, enum error_kind kind, struct error *err)
{
    struct stat status;
    if (!disk_lstat(path, &status) || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        return true;
    error_store(err, kind, "%s is %s", path,
                S_ISLNK(status.st_mode) ? "a link, which could lead anywhere" : "no plain file");
    return error_advise(err, "Remove it, or put the real thing in its place.");
}
