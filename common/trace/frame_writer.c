#include "common/trace/frame_writer.h"

#include "common/io.h"
#include "common/memory.h"

#define USUAL_LEVEL 3

/* The quick level keeps the usual one's reach, so that a reply that quotes its request is free. */
#define QUICK_LEVEL 1
#define QUICK_WINDOW_LOG 21
#define QUICK_HASH_LOG 15

/* A parameter of 0 follows the level. */
static void choose_effort(ZSTD_CCtx *context, bool quick)
{
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, quick ? QUICK_LEVEL : USUAL_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, quick ? QUICK_WINDOW_LOG : 0);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, quick ? QUICK_HASH_LOG : 0);
}

size_t frame_write(struct frame_writer *writer, struct span records)
{
    if (!writer->context && !(writer->context = ZSTD_createCCtx()))
        memory_fail();
    size_t bound = ZSTD_compressBound(records.size);
    char *frame = buffer_reserve(&writer->frame, bound + TRACE_LINK_SIZE);
    choose_effort(writer->context, writer->quick);
    size_t size = ZSTD_compress2(writer->context, frame, bound, records.data, records.size);
    if (ZSTD_isError(size))
        memory_fail();

    writer->chain = digest_chain(&writer->chain, (struct span){ frame, size });
    frame_make_link(&writer->chain, frame + size);
    bool written = io_write_all(writer->fd, frame, size + TRACE_LINK_SIZE);
    if (writer->file_hash)
        running_hash_add(writer->file_hash, (struct span){ frame, size + TRACE_LINK_SIZE });
    buffer_clear(&writer->frame);
    return written ? size + TRACE_LINK_SIZE : 0;
}

void frame_writer_free(struct frame_writer *writer)
{
    ZSTD_freeCCtx(writer->context);
    buffer_free(&writer->frame);
    close_fd(&writer->fd);
}
