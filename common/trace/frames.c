#include "common/trace/frames.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/spares.h"

#include <zstd_errors.h>

#define READ_SIZE (128 * KIB)
#define FRAME_MAGIC "\x28\xB5\x2F\xFD"
#define FRAME_HEAD_MAX ((size_t)18)

static const struct span link_head = { TRACE_LINK_HEAD, TRACE_LINK_HEAD_SIZE };

void frame_make_link(const struct digest *chain, char link[TRACE_LINK_SIZE])
{
    memcpy(link, link_head.data, link_head.size);
    memcpy(link + link_head.size, chain->bytes, DIGEST_SIZE);
}

static struct span unread(const struct frame_reader *reader)
{
    return span_skip(buffer_span(&reader->input), reader->position);
}

/* Reads until `size` bytes are at hand. False if the file has fewer. */
static bool have(struct frame_reader *reader, size_t size)
{
    while (unread(reader).size < size) {
        buffer_consume(&reader->input, reader->position);
        reader->position = 0;
        ssize_t count = io_read_some(reader->fd, &reader->input, READ_SIZE);
        if (count < 0)
            reader->read_error = errno;
        if (count <= 0)
            return false;
        if (reader->file_hash)
            running_hash_add(reader->file_hash,
                             span_skip(unread(reader), reader->input.size - (size_t)count));
    }
    return true;
}

static enum frame_status altered(struct frame_reader *reader, const char *problem)
{
    reader->problem = problem;
    return FRAME_ALTERED;
}

/* A changed length can pass for a cut, but a cut leaves no link behind it. */
static enum frame_status judge_unfinished(struct frame_reader *reader)
{
    if (span_contains(unread(reader), link_head))
        return altered(reader, "the frame runs past its hash");
    return FRAME_CUT;
}

/* Finds what the frame says that it holds, so that one too large is refused unread. */
static enum frame_status read_head(struct frame_reader *reader)
{
    have(reader, FRAME_HEAD_MAX);
    struct span head = span_head(unread(reader), FRAME_HEAD_MAX);
    if (head.size == 0)
        return FRAME_END;
    struct span magic = span_head(head, strlen(FRAME_MAGIC));
    if (!span_equals(magic, span_head(span_of(FRAME_MAGIC), magic.size)))
        return altered(reader, "no zstd frame starts here");

    reader->stated = ZSTD_getFrameContentSize(head.data, head.size);
    if (reader->stated == ZSTD_CONTENTSIZE_ERROR)
        return head.size < FRAME_HEAD_MAX ? judge_unfinished(reader)
                                          : altered(reader, "the frame is damaged");
    if (reader->stated == ZSTD_CONTENTSIZE_UNKNOWN)
        return altered(reader, "the frame does not state its size, as if compressed again");
    return reader->stated > reader->limit ? FRAME_TOO_LARGE : FRAME_READ;
}

/* Reads on until a whole frame is at hand, and gives its size. */
static enum frame_status measure(struct frame_reader *reader, size_t *size)
{
    size_t longest = reader->stated + reader->stated / 128 + KIB;
    for (bool more = true;; more = have(reader, unread(reader).size * 9 / 8 + 1)) {
        struct span bytes = span_head(unread(reader), longest);
        *size = ZSTD_findFrameCompressedSize(bytes.data, bytes.size);
        if (!ZSTD_isError(*size))
            return FRAME_READ;
        if (ZSTD_getErrorCode(*size) != ZSTD_error_srcSize_wrong)
            return altered(reader, "the frame is damaged");
        if (bytes.size == longest)
            return altered(reader, "the frame is longer than its content can need");
        if (!more)
            return judge_unfinished(reader);
    }
}

static enum frame_status check_link(struct frame_reader *reader, size_t size, struct digest *chain)
{
    have(reader, size + TRACE_LINK_SIZE);
    struct span frame = span_head(unread(reader), size);
    struct span found = span_head(span_skip(unread(reader), size), TRACE_LINK_SIZE);
    char expected[TRACE_LINK_SIZE];
    *chain = digest_chain(&reader->chain, frame);
    frame_make_link(chain, expected);

    /* A frame that a changed length made longer may have swallowed the start of its link. */
    bool swallowed = found.size < TRACE_LINK_SIZE && span_contains(frame, link_head);
    reader->suspect = size + found.size;
    if (swallowed || !span_equals(found, (struct span){ expected, found.size }))
        return altered(reader, "the frame does not match its hash");
    return found.size == TRACE_LINK_SIZE ? FRAME_READ : FRAME_CUT;
}

static bool holds_one_record(const struct frame_reader *reader)
{
    return !span_has(span_head(buffer_span(&reader->content), reader->content.size - 1), '\n');
}

/* To make a context takes longer than to read a short trace. */
static bool expand(struct span frame, char *room, size_t size)
{
    static struct spares contexts;
    ZSTD_DCtx *context = spares_take(&contexts) ?: ZSTD_createDCtx();
    if (!context)
        memory_fail();
    bool filled = ZSTD_decompressDCtx(context, room, size, frame.data, frame.size) == size;
    if (!spares_keep(&contexts, context))
        ZSTD_freeDCtx(context);
    return filled;
}

static enum frame_status decompress(struct frame_reader *reader, struct span frame)
{
    size_t size = reader->stated;
    buffer_clear(&reader->content);
    if (!expand(frame, buffer_reserve(&reader->content, size), size))
        return altered(reader, "the frame cannot be decompressed");
    reader->content.size = size;
    if (!span_ends_with(buffer_span(&reader->content), "\n"))
        return altered(reader, "the frame does not hold whole records");
    if (size > TRACE_FRAME_BYTES && !holds_one_record(reader))
        return altered(reader, "a frame of more than 16 MiB holds several records");
    return FRAME_READ;
}

/*
 * A trace that was edited and compressed again is one whole frame without a link, as a cut can be.
 * But the first frame of a trace that was only cut holds the header alone.
 */
static enum frame_status judge_unlinked_start(struct frame_reader *reader, struct span frame)
{
    bool alone = decompress(reader, frame) == FRAME_READ && holds_one_record(reader);
    return alone ? FRAME_CUT : altered(reader, "it has no hash chain, as if compressed again");
}

enum frame_status frame_read(struct frame_reader *reader)
{
    size_t size = 0;
    struct digest chain;
    reader->suspect = 0;
    enum frame_status status = read_head(reader);
    if (status == FRAME_READ)
        status = measure(reader, &size);
    if (status == FRAME_READ && reader->frames == 0 && !have(reader, size + 1))
        status = judge_unlinked_start(reader, unread(reader));
    if (status == FRAME_READ)
        status = check_link(reader, size, &chain);
    if (status == FRAME_READ)
        status = decompress(reader, span_head(unread(reader), size));
    if (status == FRAME_READ) {
        reader->chain = chain;
        reader->frames++;
        reader->position += size + TRACE_LINK_SIZE;
        reader->offset += size + TRACE_LINK_SIZE;
    }
    errno = reader->read_error;
    return reader->read_error ? FRAME_FAILED : status;
}

bool frame_reader_has_more(struct frame_reader *reader)
{
    return have(reader, 1);
}

void frame_reader_free(struct frame_reader *reader)
{
    buffer_free(&reader->content);
    buffer_free(&reader->input);
    close_fd(&reader->fd);
}
