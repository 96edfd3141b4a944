#include "replay/calls/spool.h"

#include "common/io.h"
#include "common/memory.h"

#include <fcntl.h>

#define TAIL_MAX (256 * KIB)

static int open_nameless(void)
{
    const char *folder = getenv("TMPDIR");
    AUTO_FREE char *path =
        string_format("%s/bellglass-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkostemp(path, O_CLOEXEC | O_APPEND);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static bool store(struct spool *spool, struct span bytes)
{
    if (spool->unwritable || bytes.size == 0)
        return !spool->unwritable;
    if (spool->stored == 0)
        spool->fd = open_nameless();
    spool->unwritable = spool->fd < 0 || !io_write_all(spool->fd, bytes.data, bytes.size);
    if (!spool->unwritable)
        spool->stored += bytes.size;
    else if (spool->stored == 0)
        close_fd(&spool->fd);
    return !spool->unwritable;
}

void spool_append(struct spool *spool, struct span bytes)
{
    if (spool->tail.size + bytes.size > TAIL_MAX && store(spool, buffer_span(&spool->tail))) {
        spool->tail.size = 0;
        if (store(spool, bytes))
            return;
    }
    buffer_append(&spool->tail, bytes);
}

void spool_read(const struct spool *spool, uint64_t offset, size_t size, struct buffer *out)
{
    size_t stored = offset < spool->stored ? size_min(size, spool->stored - offset) : 0;
    char *room = buffer_reserve(out, size);

    /* The file stands in for memory, and losing it is the same failure. */
    if (stored > 0
        && (lseek(spool->fd, (off_t)offset, SEEK_SET) < 0 || !io_read_all(spool->fd, room, stored)))
        memory_fail();
    out->size += stored;
    if (stored < size) {
        struct span tail = span_skip(buffer_span(&spool->tail), offset + stored - spool->stored);
        buffer_append(out, span_head(tail, size - stored));
    }
}

void spool_clear(struct spool *spool)
{
    if (spool->stored > 0)
        close_fd(&spool->fd);
    buffer_free(&spool->tail);
    *spool = (struct spool){ 0 };
}
