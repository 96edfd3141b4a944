/* Reads a trace file's outer layer: zstd frames, each followed by a link of the hash chain. */
#pragma once

#include "common/buffer.h"
#include "common/sign/signature.h"
#include "common/trace/format.h"

#include <zstd.h>

/* The bytes that follow a frame: a skippable frame that holds the chain's hash. */
void frame_make_link(const struct digest *chain, char link[TRACE_LINK_SIZE]);

enum frame_status {
    FRAME_READ,
    FRAME_END,       /* The file ends after a link. */
    FRAME_CUT,       /* It ends inside a frame or its link. */
    FRAME_ALTERED,   /* See `problem`. */
    FRAME_TOO_LARGE, /* `stated` is past `limit`. Nothing was decompressed. */
    FRAME_FAILED,    /* See errno. */
};

/* Set `fd` and `limit`, and zero the rest. */
struct frame_reader {
    int fd;
    size_t limit;                   /* On what one frame may hold. */
    struct running_hash *file_hash; /* If set, it is given every byte that is read. */

    struct buffer content; /* Of the last frame read. */
    struct digest chain;
    uint64_t frames;
    uint64_t offset; /* Of the first byte that is not verified. */
    const char *problem;
    uint64_t suspect; /* How many bytes from `offset` on hold the problem; 0 where unknown. */
    uint64_t stated;  /* What the last frame says that it holds. */

    struct buffer input;
    size_t position;
    int read_error;
};

/*
 * Checks the next frame against its link, and only then decompresses it. After FRAME_END or
 * FRAME_CUT it may be called again, for a file that grows.
 */
enum frame_status frame_read(struct frame_reader *reader);

/* Whether any byte follows the last link read. */
bool frame_reader_has_more(struct frame_reader *reader);

void frame_reader_free(struct frame_reader *reader);
