#include "replay/wrap/save.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/policy/places.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#define TRIES_MAX 100
#define PAUSE_MS 20

enum attempt {
    ATTEMPT_DONE,
    ATTEMPT_OVERTAKEN, /* The file is no longer the one that was read, and is left as it is. */
    ATTEMPT_FAILED,
};

struct replacement {
    const char *path; /* Without links. */
    struct span old;
    struct span new;
};

static bool has_content(const char *path, struct span content)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    struct error ignored;
    return io_read_file(path, content.size, &bytes, &ignored)
        && span_equals(buffer_span(&bytes), content);
}

static enum attempt fail(const char *path, struct error *err)
{
    error_store_errno(err, "cannot write %s", path);
    error_store_recovery(err,
                         "Check that you may write it and its folder, and that there is room.");
    return ATTEMPT_FAILED;
}

/* A rename would part a file from its other names, and cannot replace one that is a mount. */
static enum attempt overwrite(const struct replacement *change, struct error *err)
{
    AUTO_CLOSE int fd = open(change->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(change->path, err);
    if (!has_content(change->path, change->old))
        return ATTEMPT_OVERTAKEN;
    bool is_written = io_write_all(fd, change->new.data, change->new.size)
        && ftruncate(fd, (off_t)change->new.size) == 0 && fsync(fd) == 0;
    return is_written ? ATTEMPT_DONE : fail(change->path, err);
}

static bool exchange(const char *a, const char *b)
{
    return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
}

/* An exchange hands back what it replaced, so a write that came after the last look is noticed. */
static enum attempt put_in_place(const char *draft, const struct replacement *change,
                                 struct error *err)
{
    if (!has_content(change->path, change->old))
        return ATTEMPT_OVERTAKEN;
    if (!exchange(draft, change->path)) {
        if (errno == EBUSY)
            return overwrite(change, err);
        bool is_renamed = errno == EINVAL && rename(draft, change->path) == 0;
        return is_renamed ? ATTEMPT_DONE : fail(change->path, err);
    }
    if (has_content(draft, change->old))
        return ATTEMPT_DONE;
    /* The client's file goes back, unless it has already written a later one. */
    if (exchange(draft, change->path) && !has_content(draft, change->new))
        exchange(draft, change->path);
    return ATTEMPT_OVERTAKEN;
}

static enum attempt replace(const struct replacement *change, struct error *err)
{
    struct stat old;
    if (!disk_stat(change->path, &old))
        return ATTEMPT_OVERTAKEN;
    if (old.st_nlink > 1)
        return overwrite(change, err);
    AUTO_FREE char *draft = string_format("%s.XXXXXX", change->path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return fail(change->path, err);

    enum attempt attempt;
    if (fchown(fd, old.st_uid, old.st_gid) < 0)
        attempt = overwrite(change, err);
    else if (fchmod(fd, old.st_mode & 0777) == 0
             && io_write_all(fd, change->new.data, change->new.size) && fsync(fd) == 0)
        attempt = put_in_place(draft, change, err);
    else
        attempt = fail(change->path, err);
    unlink(draft);
    return attempt;
}

/* Not beside the config, where a server or a commit could pick up its tokens. */
static char *back_up(const struct client_config *config, struct error *err)
{
    AUTO_FREE char *folder = places_state("backups");
    const char *name = path_name(config->path);
    AUTO_FREE char *path = string_format("%s/%.100s-%.10s-XXXXXX", folder, name + (*name == '.'),
                                         clock_format(clock_wall()).text);
    if (!io_make_folders(folder, err))
        return NULL;
    AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0 && io_write_all(fd, config->bytes.data, config->bytes.size) && fsync(fd) == 0)
        return take_string(&path);
    fail(path, err);
    unlink(path);
    return NULL;
}

static enum attempt try_update(const char *path, config_change *edit, void *context, char **backup,
                               struct error *err)
{
    AUTO(client_config_free) struct client_config config = { 0 };
    AUTO(client_config_free) struct client_config result = { 0 };
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO_FREE char *real = disk_real_path(path);
    if (!client_config_load(&config, path, err) || !real)
        return ATTEMPT_OVERTAKEN; /* It was sound before, so it is being written. */
    if (!edit(context, &config, &bytes, err)
        || !client_config_parse(&result, path, buffer_span(&bytes), err))
        return ATTEMPT_FAILED;
    struct replacement change = { real, buffer_span(&config.bytes), buffer_span(&bytes) };
    if (span_equals(change.old, change.new))
        return ATTEMPT_DONE;

    AUTO_FREE char *copy = back_up(&config, err);
    enum attempt attempt = copy ? replace(&change, err) : ATTEMPT_FAILED;
    if (attempt == ATTEMPT_DONE)
        *backup = take_string(&copy);
    else if (copy && (attempt == ATTEMPT_OVERTAKEN || has_content(real, change.old)))
        unlink(copy);
    else if (copy)
        error_store_recovery(err, "What it held is in %s.", copy);
    return attempt;
}

/* Claude Code makes this folder while it writes. One that stays was left by a crash. */
static char *take_lock(const char *path)
{
    AUTO_FREE char *lock = string_format("%s.lock", path);
    for (int i = 0; i < TRIES_MAX && strcmp(path_name(path), ".claude.json") == 0; i++) {
        if (mkdir(lock, 0700) == 0)
            return take_string(&lock);
        if (errno != EEXIST)
            break;
        poll(NULL, 0, PAUSE_MS);
    }
    return NULL;
}

bool client_config_update(const char *path, config_change *edit, void *context, char **backup,
                          struct error *err)
{
    AUTO_FREE char *lock = take_lock(path);
    enum attempt attempt = ATTEMPT_OVERTAKEN;
    for (int i = 0; i < TRIES_MAX && attempt == ATTEMPT_OVERTAKEN; i++) {
        poll(NULL, 0, i > 0 ? PAUSE_MS : 0);
        attempt = try_update(path, edit, context, backup, err);
    }
    if (lock)
        rmdir(lock);
    if (attempt != ATTEMPT_OVERTAKEN)
        return attempt == ATTEMPT_DONE;
    error_store(err, ERROR_HOST, "%s keeps changing, or is no longer sound; it was left as it is",
                path);
    return error_advise(err, "Close the client, and run this again.");
}
