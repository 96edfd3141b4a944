#include "replay/init/destination.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/run/run.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_taken(const char *path)
{
    struct stat status;
    return disk_lstat(path, &status);
}

bool destination_open(struct destination *destination, const char *name, struct error *err)
{
    AUTO_FREE char *here = disk_current_folder();
    if (!here)
        return error_errno(err, "cannot find the current folder");
    AUTO_FREE char *joined = path_join(here, name);
    AUTO_FREE char *resolved = path_resolve_existing(joined);
    AUTO(buffer_free) struct buffer tidy = { 0 };
    path_tidy(span_of(resolved), &tidy);
    destination->folder = string_copy(buffer_string(&tidy));
    destination->evaluation = path_join(destination->folder, RUN_EVALUATION);
    destination->requirements = path_join(destination->folder, INIT_REQUIREMENTS);
    if (is_taken(destination->folder) && !path_is_folder(destination->folder)) {
        error_store(err, ERROR_USAGE, "%s is no folder", destination->folder);
        return error_advise(err, "Name the folder that the evaluation should go into.");
    }
    if (!is_taken(destination->evaluation))
        return true;
    error_store(err, ERROR_USAGE, "%s exists, and init overwrites nothing",
                destination->evaluation);
    return error_advise(err, "Name another folder, or remove that file.");
}

/* These are the project's folders, so they are not private as those of io_make_folders are. */
static bool make_folder(struct destination *destination, const char *path, struct error *err)
{
    if (is_taken(path))
        return true;
    AUTO_FREE char *parent = path_parent(path);
    if (!make_folder(destination, parent, err))
        return false;
    if (mkdir(path, 0777) < 0)
        return error_errno(err, "cannot make the folder %s", path);
    list_add(&destination->made, path);
    return true;
}

static bool write_own(struct destination *destination, const char *path, struct span text,
                      struct error *err)
{
    if (list_has(&destination->made, path))
        return io_replace_file(path, text, err);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        list_add(&destination->made, path);
    return (fd >= 0 && io_write_all(fd, text.data, text.size))
        || error_errno(err, "cannot write %s", path);
}

bool destination_write(struct destination *destination, const struct init_document *document,
                       struct error *err)
{
    AUTO(buffer_free) struct buffer evaluation = { 0 };
    AUTO(buffer_free) struct buffer requirements = { 0 };
    init_write_evaluation(document, &evaluation);
    init_write_requirements(document->plan, &requirements);
    if (evaluation.size > CONFIG_SIZE_MAX) {
        error_store(err, ERROR_USAGE, "the draft would be larger than an evaluation may be");
        return error_advise(err, "Choose fewer tools with --allow-tool.");
    }
    return make_folder(destination, destination->folder, err)
        && write_own(destination, destination->evaluation, buffer_span(&evaluation), err)
        && (is_taken(destination->requirements)
            || write_own(destination, destination->requirements, buffer_span(&requirements), err));
}

void destination_withdraw(struct destination *destination)
{
    for (size_t i = destination->made.count; !destination->kept && i-- > 0;)
        remove(destination->made.items[i]);
    list_free(&destination->made);
}

void destination_close(struct destination *destination)
{
    destination_withdraw(destination);
    free(destination->folder);
    free(destination->evaluation);
    free(destination->requirements);
}
