/*
 * The write-ahead journal: a ring of records in a mapped file. A record is in the page cache as
 * soon as it is appended, so it outlives a kill of the process, at the cost of no syscall.
 */
#pragma once

#include "common/buffer.h"
#include "common/trace/format.h"

#include <stdatomic.h>

#define JOURNAL_MAGIC "bellglass journal 1\n"

/* What the ring holds once it is widened. */
#define JOURNAL_RECORD_MAX (4 * MIB)

/* The start of the file. `start` and `end` count all bytes ever appended, and only grow. */
struct journal_head {
    char magic[24];
    char id[40];
    uint64_t ring_offset;
    uint64_t capacity;
    _Atomic uint64_t start;
    _Atomic uint64_t end;
};

/* One thread may append while another peeks and releases. */
struct journal {
    struct journal_head *head;
    char *ring;
    size_t capacity;
};

/* Lays a journal out in an empty file and maps it. Leaves the cause of a failure in errno. */
bool journal_create(struct journal *journal, int fd, const char *id);
void journal_unmap(struct journal *journal);

/* The ring starts narrow, which keeps little memory in use. It must be empty to be widened. */
void journal_widen(struct journal *journal);

/* The records not yet released. */
struct span journal_peek(const struct journal *journal);

/* The caller has checked that there is room. */
void journal_append(struct journal *journal, struct span record);
void journal_release(struct journal *journal, size_t size);

struct journal_copy {
    bool exists;
    bool live;     /* Its writer was alive just before the copy was made. */
    bool released; /* Some of its records had gone into the trace. */
    char id[sizeof(((struct journal_head *)0)->id) + 1];
    struct buffer records;
};

/* Copies the unreleased records of a journal whose writer may be alive. It need not exist. */
bool journal_read(const char *path, struct journal_copy *copy, struct error *err);
