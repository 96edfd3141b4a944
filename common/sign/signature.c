#include "common/sign/signature.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sign/armor.h"
#include "common/text.h"

#include <fcntl.h>
#include <inttypes.h>

#define HASH_SIZE crypto_generichash_BYTES_MAX
#define ALGORITHM_HASHED "ED"
#define ALGORITHM_LEGACY "Ed"

struct signature_line {
    char algorithm[2];
    unsigned char id[KEY_ID_SIZE];
    unsigned char bytes[crypto_sign_BYTES];
};

struct signature {
    struct signature_line line;
    struct span comment;
    unsigned char global[crypto_sign_BYTES]; /* Over the first signature and the comment. */
};

void running_hash_start(struct running_hash *hash)
{
    crypto_generichash_init(&hash->state, NULL, 0, HASH_SIZE);
}

void running_hash_add(struct running_hash *hash, struct span bytes)
{
    crypto_generichash_update(&hash->state, (const unsigned char *)bytes.data, bytes.size);
}

static struct buffer global_message(const struct signature *signature)
{
    struct buffer message = { 0 };
    buffer_append(&message,
                  (struct span){ (const char *)signature->line.bytes, crypto_sign_BYTES });
    buffer_append(&message, signature->comment);
    return message;
}

struct running_hash *signer_start(struct signer *signer, const struct secret_key *key)
{
    *signer = (struct signer){ .key = key, .fd = -1 };
    running_hash_start(&signer->hash);
    return key ? &signer->hash : NULL;
}

bool signer_reserve(struct signer *signer, const char *signed_path, struct error *err)
{
    if (!signer->key)
        return true;
    AUTO_FREE char *path = string_format("%s" SIGNATURE_SUFFIX, signed_path);
    signer->fd = armor_create(path, 0600);
    if (signer->fd < 0)
        return error_errno(err, "cannot create the signature %s", path);
    signer->path = take_string(&path);
    return true;
}

static void append_signature(struct buffer *out, struct signer *signer, struct span comment)
{
    const struct secret_key *key = signer->key;
    struct signature signature = { .line.algorithm = ALGORITHM_HASHED, .comment = comment };
    memcpy(signature.line.id, key->id, KEY_ID_SIZE);
    unsigned char hash[HASH_SIZE];
    crypto_generichash_final(&signer->hash.state, hash, sizeof(hash));
    crypto_sign_detached(signature.line.bytes, NULL, hash, sizeof(hash), key->bytes);
    AUTO(buffer_free) struct buffer message = global_message(&signature);
    crypto_sign_detached(signature.global, NULL, (unsigned char *)message.data, message.size,
                         key->bytes);

    buffer_append_string(out, ARMOR_UNTRUSTED "signature from bellglass\n");
    armor_append_bytes(out, &signature.line, sizeof(signature.line));
    buffer_format(out, ARMOR_TRUSTED "%.*s\n", (int)comment.size, comment.data);
    armor_append_bytes(out, signature.global, sizeof(signature.global));
}

bool signer_finish(struct signer *signer, struct error *err)
{
    if (!signer->path)
        return true;
    struct span name = span_of(path_name(signer->path));
    AUTO(buffer_free) struct buffer comment = { 0 };
    buffer_format(&comment, "timestamp:%" PRId64 "\tfile:", clock_wall() / NS_PER_SECOND);
    text_append_safe(&comment, span_head(name, name.size - strlen(SIGNATURE_SUFFIX)));
    buffer_append_string(&comment, "\thashed");

    AUTO(buffer_free) struct buffer text = { 0 };
    append_signature(&text, signer, buffer_span(&comment));
    if (!io_write_all(signer->fd, text.data, text.size)
        || (fdatasync(signer->fd) < 0 && errno != EINVAL))
        return error_errno(err, "cannot write the signature %s", signer->path);
    close_fd(&signer->fd);
    free(take_string(&signer->path));
    return true;
}

void signer_free(struct signer *signer)
{
    if (!signer->path)
        return;
    unlink(signer->path);
    close_fd(&signer->fd);
    free(take_string(&signer->path));
}

static bool refuse(struct error *err, const char *path, const char *problem)
{
    error_store(err, ERROR_INVALID, "the signature %s %s", path, problem);
    return error_advise(err, "Do not rely on this trace: anyone could have written it.");
}

static bool read_signature(const char *path, struct buffer *text, struct signature *signature,
                           struct error *err)
{
    /* O_NONBLOCK, so that a FIFO of that name cannot hang the check. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return refuse(err, path, "is missing");
    if (fd < 0 || !armor_read(fd, text))
        return error_errno(err, "cannot read %s", path) || error_recast(err, ERROR_INVALID);
    if (text->size == 0)
        return refuse(err, path, "is empty: a trace is signed only when it is closed");

    struct span rest = buffer_span(text), untrusted;
    return (armor_take_comment(&rest, ARMOR_UNTRUSTED, &untrusted)
            && armor_take_bytes(&rest, &signature->line, sizeof(signature->line))
            && armor_take_comment(&rest, ARMOR_TRUSTED, &signature->comment)
            && armor_take_bytes(&rest, signature->global, sizeof(signature->global)))
        || refuse(err, path, "is not in minisign's format");
}

static bool check_origin(const char *path, const struct signature_line *line,
                         const struct public_key *key, struct error *err)
{
    if (memcmp(line->algorithm, ALGORITHM_LEGACY, 2) == 0) {
        refuse(err, path, "is in minisign's legacy form, which needs the whole file in memory");
        return error_advise(err, "Check it with `minisign -V`, or sign again without -l.");
    }
    if (memcmp(line->algorithm, ALGORITHM_HASHED, 2) != 0)
        return refuse(err, path, "names an unknown algorithm");
    if (memcmp(line->id, key->id, KEY_ID_SIZE) == 0)
        return true;
    AUTO_FREE char *problem = string_format("was made with the key %s, not with %s",
                                            key_name(line->id).text, key_name(key->id).text);
    return refuse(err, path, problem);
}

bool signature_check(const char *signed_path, const struct public_key *key,
                     struct running_hash *hash, struct buffer *comment, struct error *err)
{
    AUTO_FREE char *path = string_format("%s" SIGNATURE_SUFFIX, signed_path);
    AUTO(buffer_free) struct buffer text = { 0 };
    struct signature signature = { 0 };
    if (!read_signature(path, &text, &signature, err)
        || !check_origin(path, &signature.line, key, err))
        return false;

    unsigned char sum[HASH_SIZE];
    crypto_generichash_final(&hash->state, sum, sizeof(sum));
    if (crypto_sign_verify_detached(signature.line.bytes, sum, sizeof(sum), key->bytes) != 0)
        return refuse(err, path, "does not match the trace");
    AUTO(buffer_free) struct buffer message = global_message(&signature);
    if (crypto_sign_verify_detached(signature.global, (unsigned char *)message.data, message.size,
                                    key->bytes)
        != 0)
        return refuse(err, path, "does not match its trusted comment");
    buffer_append(comment, signature.comment);
    return true;
}
