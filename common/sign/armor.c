#include "common/sign/armor.h"

#include "common/io.h"
#include "common/json/relax.h"

#include <fcntl.h>
#include <sodium.h>

bool armor_read(int fd, struct buffer *text)
{
    /* Neither buffer may grow, or a secret would stay behind in freed memory. */
    AUTO(buffer_free) struct buffer bytes = { 0 };
    buffer_reserve(&bytes, 8 * ARMOR_FILE_MAX);
    buffer_reserve(text, 2 * ARMOR_FILE_MAX);
    bool is_read = io_read_rest(fd, ARMOR_FILE_MAX, &bytes);
    if (is_read)
        relax_text(buffer_span(&bytes), text);
    sodium_memzero(bytes.data, bytes.size);
    return is_read;
}

static bool take_line(struct span *rest, struct span *line)
{
    do {
        if (!span_split(rest, '\n', line))
            return false;
    } while (span_trim(*line).size == 0);
    line->size -= span_ends_with(*line, "\r");
    return true;
}

bool armor_take_comment(struct span *rest, const char *prefix, struct span *comment)
{
    struct span line;
    if (!take_line(rest, &line) || !span_starts_with(line, prefix))
        return false;
    *comment = span_skip(line, strlen(prefix));
    return true;
}

bool armor_take_bytes(struct span *rest, void *bytes, size_t size)
{
    struct span line;
    size_t decoded;
    return take_line(rest, &line)
        && sodium_base642bin(bytes, size, line.data, line.size, " \t", &decoded, NULL,
                             sodium_base64_VARIANT_ORIGINAL)
        == 0
        && decoded == size;
}

void armor_append_bytes(struct buffer *out, const void *bytes, size_t size)
{
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    sodium_bin2base64(buffer_reserve(out, room), room, bytes, size, sodium_base64_VARIANT_ORIGINAL);
    out->size += room - 1;
    buffer_append_byte(out, '\n');
}

int armor_create(const char *path, mode_t mode)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}
