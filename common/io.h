/* Whole reads and writes, which survive signals and short counts. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

/* These four leave the cause in errno. A read that meets the end early gives ENODATA. */
bool io_write_all(int fd, const void *data, size_t size);
bool io_read_all(int fd, void *data, size_t size);

/* Appends what one read() gives, at most `size` bytes, and returns read()'s result. */
ssize_t io_read_some(int fd, struct buffer *into, size_t size);

/* Appends everything up to the end. More than `limit` bytes gives EFBIG. */
bool io_read_rest(int fd, size_t limit, struct buffer *into);

/* Sets the error for a file of more than `limit` bytes, and returns false. */
bool io_refuse_size(const char *path, size_t limit, struct error *err);

/* A file that is known to be too large is refused unread. */
bool io_read_file(const char *path, size_t limit, struct buffer *into, struct error *err);

/* Writes to a file that exists, such as one in /proc. */
bool io_write_setting(const char *path, const char *text, struct error *err);

/* Readers see the old file or the new, never a part. A link and the old mode are kept. */
bool io_replace_file(const char *path, struct span content, struct error *err);

/* Like `mkdir -p`; new folders are private to the user. */
bool io_make_folders(const char *path, struct error *err);

/* Opens /dev/null on any of 0, 1 and 2 that is closed, so that no later file takes its place. */
void io_secure_standard_streams(void);
