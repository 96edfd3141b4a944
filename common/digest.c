#include "common/digest.h"

#include "common/io.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>

static void absorb(crypto_generichash_blake2b_state *state, struct span bytes)
{
    crypto_generichash_blake2b_update(state, (const unsigned char *)bytes.data, bytes.size);
}

bool digest_setup(struct error *err)
{
    return sodium_init() >= 0 || error_set(err, ERROR_HOST, "libsodium cannot start");
}

struct digest digest_of(struct span bytes)
{
    struct digest digest;
    crypto_generichash_blake2b(digest.bytes, DIGEST_SIZE, (const unsigned char *)bytes.data,
                               bytes.size, NULL, 0);
    return digest;
}

struct digest digest_chain(const struct digest *previous, struct span bytes)
{
    struct digest digest;
    crypto_generichash_blake2b_state state;
    crypto_generichash_blake2b_init(&state, NULL, 0, DIGEST_SIZE);
    absorb(&state, (struct span){ (const char *)previous->bytes, DIGEST_SIZE });
    absorb(&state, bytes);
    crypto_generichash_blake2b_final(&state, digest.bytes, DIGEST_SIZE);
    return digest;
}

bool digest_file(const char *path, struct digest *digest, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_errno(err, "cannot read %s", path);

    AUTO(buffer_free) struct buffer block = { 0 };
    crypto_generichash_blake2b_state state;
    crypto_generichash_blake2b_init(&state, NULL, 0, DIGEST_SIZE);
    for (ssize_t count; (count = io_read_some(fd, &block, 64 * KIB)) != 0; block.size = 0) {
        if (count < 0)
            return error_errno(err, "cannot read %s", path);
        absorb(&state, buffer_span(&block));
    }
    crypto_generichash_blake2b_final(&state, digest->bytes, DIGEST_SIZE);
    return true;
}

struct digest_text digest_format(const struct digest *digest)
{
    struct digest_text text;
    sodium_bin2hex(text.hex, sizeof(text.hex), digest->bytes, DIGEST_SIZE);
    snprintf(text.named, sizeof(text.named), DIGEST_PREFIX "%s", text.hex);
    return text;
}

bool digest_parse(struct span text, struct digest *digest)
{
    struct span hex = span_skip(text, strlen(DIGEST_PREFIX));
    return span_starts_with(text, DIGEST_PREFIX) && hex.size == 2 * sizeof(digest->bytes)
        && sodium_hex2bin(digest->bytes, DIGEST_SIZE, hex.data, hex.size, NULL, NULL, NULL) == 0;
}
