#include "common/trace/journal.h"

#include "common/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* A multiple of every page size. */
#define RING_OFFSET (64 * KIB)
#define NARROW_RING MIB

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the journal is little-endian");
_Static_assert(sizeof(struct journal_head) == 96, "the journal's head is part of the format");

/* The head, and then the ring twice at each width: what wraps around is still contiguous. */
#define NARROW_VIEW RING_OFFSET
#define WIDE_VIEW (NARROW_VIEW + 2 * NARROW_RING)
#define MAPPED (WIDE_VIEW + 2 * JOURNAL_RECORD_MAX)

static bool map_at(char *address, size_t size, int fd, size_t offset)
{
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)offset)
        != MAP_FAILED;
}

static bool map_ring(char *address, size_t capacity, int fd)
{
    return map_at(address, capacity, fd, RING_OFFSET)
        && map_at(address + capacity, capacity, fd, RING_OFFSET);
}

bool journal_create(struct journal *journal, int fd, const char *id)
{
    struct journal_head head = {
        .magic = JOURNAL_MAGIC,
        .ring_offset = RING_OFFSET,
        .capacity = NARROW_RING,
    };
    snprintf(head.id, sizeof(head.id), "%s", id);
    if (!io_write_all(fd, &head, sizeof(head)))
        return false;

    /* With its blocks reserved, a full disk is an error now and not a SIGBUS later. */
    errno = posix_fallocate(fd, 0, RING_OFFSET + JOURNAL_RECORD_MAX);
    if (errno != 0)
        return false;

    char *base = mmap(NULL, MAPPED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return false;
    *journal = (struct journal){ (void *)base, base + NARROW_VIEW, NARROW_RING };
    return map_at(base, RING_OFFSET, fd, 0) && map_ring(base + NARROW_VIEW, NARROW_RING, fd)
        && map_ring(base + WIDE_VIEW, JOURNAL_RECORD_MAX, fd);
}

void journal_unmap(struct journal *journal)
{
    if (journal->head)
        munmap(journal->head, MAPPED);
    journal->head = NULL;
}

void journal_widen(struct journal *journal)
{
    journal->ring = (char *)journal->head + WIDE_VIEW;
    journal->head->capacity = journal->capacity = JOURNAL_RECORD_MAX;
}

struct span journal_peek(const struct journal *journal)
{
    uint64_t start = journal->head->start;
    return (struct span){ journal->ring + start % journal->capacity, journal->head->end - start };
}

void journal_append(struct journal *journal, struct span record)
{
    uint64_t end = journal->head->end;
    memcpy(journal->ring + end % journal->capacity, record.data, record.size);
    journal->head->end = end + record.size; /* Last, so that no reader sees half a record. */
}

void journal_release(struct journal *journal, size_t size)
{
    journal->head->start += size;
}

static bool read_at(int fd, void *data, size_t size, uint64_t offset)
{
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && io_read_all(fd, data, size);
}

static bool is_sound(const struct journal_head *head)
{
    return memcmp(head->magic, JOURNAL_MAGIC, sizeof(JOURNAL_MAGIC)) == 0 && head->capacity > 0
        && head->capacity <= TRACE_FRAME_BYTES && head->ring_offset <= TRACE_FRAME_BYTES
        && head->start <= head->end;
}

static bool copy_records(int fd, const struct journal_head *head, struct buffer *records)
{
    /* A live writer may have moved on between the reads of the two counters. */
    size_t size = size_min(head->end - head->start, head->capacity);
    uint64_t start = head->end - size;
    size_t before_wrap = size_min(size, head->capacity - start % head->capacity);
    char *room = buffer_reserve(records, size);
    struct journal_head after;
    if (!read_at(fd, room, before_wrap, head->ring_offset + start % head->capacity)
        || (size > before_wrap
            && !read_at(fd, room + before_wrap, size - before_wrap, head->ring_offset))
        || !read_at(fd, &after, sizeof(after), 0))
        return false;

    /* The ring is empty when it widens, so only what came after this copy began can be in it. */
    if (after.capacity != head->capacity)
        return true;

    /* What was released meanwhile may have been overwritten, but is in the trace by now. */
    records->size = size;
    if (after.start > start)
        buffer_consume(records, after.start - start);
    return true;
}

bool journal_read(const char *path, struct journal_copy *copy, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG))
        return true;
    /* Nobody named this file, so a link could lead a reader out of the folder that it was given. */
    if (fd < 0 && errno == ELOOP) {
        error_store(err, ERROR_INVALID, "%s is a link, and a journal must be a file", path);
        return error_advise(err, "Name the trace where it really lies, or remove the link.");
    }
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(err, "cannot read %s", path) || error_recast(err, ERROR_INVALID);
    if (status.st_size == 0)
        return true;

    struct flock lock = { .l_type = F_RDLCK };
    copy->live = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    struct journal_head head;
    if (!read_at(fd, &head, sizeof(head), 0) || !is_sound(&head)
        || (head.end > head.start && !copy_records(fd, &head, &copy->records))) {
        error_store(err, ERROR_INVALID, "%s is damaged, or is no journal of format 1", path);
        return error_advise(err, "Move it away to read the trace without its last records.");
    }
    copy->exists = true;
    copy->released = head.start > 0;
    memcpy(copy->id, head.id, sizeof(head.id));
    return true;
}
