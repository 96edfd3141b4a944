/* Writes a trace file's outer layer: zstd frames, each followed by a link of the hash chain. */
#pragma once

#include "common/trace/frames.h"

/* Set `fd`, and zero the rest. */
struct frame_writer {
    int fd;
    struct running_hash *file_hash; /* If set, it is given every byte that is written. */
    bool quick;                     /* Gives up a few per cent of size for a third more speed. */
    struct digest chain;
    ZSTD_CCtx *context;
    struct buffer frame;
};

/* Appends whole records as one frame. Returns the bytes written, or 0 with the cause in errno. */
size_t frame_write(struct frame_writer *writer, struct span records);
void frame_writer_free(struct frame_writer *writer);
