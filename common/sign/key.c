#include "common/sign/key.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sign/armor.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#define ALGORITHM "Ed"

struct public_file {
    char algorithm[2];
    struct public_key key;
};

struct secret_file {
    char algorithm[2];
    char derivation[2]; /* "Sc" where scrypt's output is XORed over `sealed`; NULs where not. */
    char checksum_algorithm[2];
    unsigned char salt[crypto_pwhash_scryptsalsa208sha256_SALTBYTES];
    unsigned char operations[8];
    unsigned char memory[8];

    struct sealed {
        unsigned char id[KEY_ID_SIZE];
        unsigned char bytes[crypto_sign_SECRETKEYBYTES];
        unsigned char checksum[crypto_generichash_BYTES];
    } sealed;
};

_Static_assert(sizeof(struct public_file) == 42 && sizeof(struct secret_file) == 158,
               "these are minisign's layouts");

static void wipe_file(struct secret_file *file)
{
    sodium_memzero(file, sizeof(*file));
}

/* Such a buffer is given all its room at once, so that growing leaves no copy behind. */
static void wipe_text(struct buffer *text)
{
    if (text->data)
        sodium_memzero(text->data, text->capacity);
    buffer_free(text);
}

static uint64_t little_endian(const unsigned char bytes[8])
{
    uint64_t number;
    memcpy(&number, bytes, sizeof(number));
    return le64toh(number);
}

struct key_name key_name(const unsigned char id[KEY_ID_SIZE])
{
    struct key_name name;
    snprintf(name.text, sizeof(name.text), "%016" PRIX64, little_endian(id));
    return name;
}

char *key_default_path(void)
{
    AUTO_FREE char *folder = path_xdg("XDG_CONFIG_HOME", ".config");
    return path_join(folder, "signing.key");
}

static void make_checksum(const struct sealed *sealed, unsigned char *checksum)
{
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof(sealed->checksum));
    crypto_generichash_update(&state, (const unsigned char *)ALGORITHM, strlen(ALGORITHM));
    crypto_generichash_update(&state, sealed->id, sizeof(sealed->id));
    crypto_generichash_update(&state, sealed->bytes, sizeof(sealed->bytes));
    crypto_generichash_final(&state, checksum, sizeof(sealed->checksum));
    sodium_memzero(&state, sizeof(state));
}

void public_key_append(struct buffer *out, const struct public_key *key)
{
    armor_append_bytes(out, &(struct public_file){ ALGORITHM, *key }, sizeof(struct public_file));
}

static bool write_new(const char *path, mode_t mode, const struct buffer *text, struct error *err)
{
    AUTO_CLOSE int fd = armor_create(path, mode);
    if (fd >= 0 && io_write_all(fd, text->data, text->size) && fsync(fd) == 0)
        return true;
    error_store_errno(err, "cannot write the key %s", path);
    if (fd >= 0)
        unlink(path);
    if (err->number == EEXIST)
        err->kind = ERROR_USAGE;
    return error_advise(err, "Name a new file: a key is never overwritten.");
}

bool key_generate(const char *secret_path, const char *public_path, struct public_key *public,
                  struct error *err)
{
    AUTO(wipe_file) struct secret_file file = { ALGORITHM, .checksum_algorithm = "B2" };
    randombytes_buf(public->id, KEY_ID_SIZE);
    memcpy(file.sealed.id, public->id, KEY_ID_SIZE);
    crypto_sign_keypair(public->bytes, file.sealed.bytes);
    make_checksum(&file.sealed, file.sealed.checksum);

    AUTO(wipe_text) struct buffer secret_text = { 0 };
    buffer_reserve(&secret_text, KIB);
    buffer_append_string(&secret_text, ARMOR_UNTRUSTED "minisign secret key, with no password\n");
    armor_append_bytes(&secret_text, &file, sizeof(file));
    AUTO(buffer_free) struct buffer public_text = { 0 };
    buffer_format(&public_text, ARMOR_UNTRUSTED "minisign public key %s\n",
                  key_name(public->id).text);
    public_key_append(&public_text, public);

    if (!write_new(secret_path, 0600, &secret_text, err))
        return false;
    if (write_new(public_path, 0644, &public_text, err))
        return true;
    unlink(secret_path);
    return false;
}

static bool take_public(struct span text, struct public_key *key)
{
    struct public_file file;
    if (!armor_take_bytes(&text, &file, sizeof(file)) || memcmp(file.algorithm, ALGORITHM, 2) != 0)
        return false;
    *key = file.key;
    return true;
}

bool public_key_load(struct public_key *key, const char *name, struct error *err)
{
    /* Text first, so that no file of that name can stand in for a key that was spelled out. */
    if (take_public(span_of(name), key))
        return true;
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO_CLOSE int fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd >= 0 && armor_read(fd, &text)) {
        struct span rest = buffer_span(&text), comment;
        if (take_public(rest, key)
            || (armor_take_comment(&rest, ARMOR_UNTRUSTED, &comment) && take_public(rest, key)))
            return true;
        error_store(err, ERROR_USAGE, "%s is no public key in minisign's format", name);
    } else {
        error_store_errno(err, "cannot read %s", name);
    }
    error_store_recovery(err,
                         "Give the .pub file that `bellglass keygen` wrote, or its last line.");
    return error_recast(err, ERROR_USAGE);
}

static bool refuse(struct error *err, const char *path, const char *problem, const char *recovery)
{
    error_store(err, ERROR_USAGE, "the signing key %s %s", path, problem);
    return error_advise(err, "%s", recovery);
}

static bool read_secret(const char *path, struct secret_file *file, struct error *err)
{
    static const char recovery[] = "Give the secret key from `bellglass keygen` or `minisign -G`.";

    AUTO(wipe_text) struct buffer text = { 0 };
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !armor_read(fd, &text)) {
        error_store_errno(err, "cannot read the signing key %s", path);
        error_store_recovery(err, "%s", recovery);
        return error_recast(err, ERROR_USAGE);
    }
    if (status.st_nlink > 1)
        return refuse(err, path, "has a second name, which cannot be hidden from the server",
                      "Remove its other hard links.");
    struct span rest = buffer_span(&text), comment;
    return (armor_take_comment(&rest, ARMOR_UNTRUSTED, &comment)
            && armor_take_bytes(&rest, file, sizeof(*file))
            && memcmp(file->algorithm, ALGORITHM, 2) == 0
            && memcmp(file->checksum_algorithm, "B2", 2) == 0)
        || refuse(err, path, "is no secret key in minisign's format", recovery);
}

static bool unseal(const char *path, struct secret_file *file, const char *password,
                   struct error *err)
{
    uint64_t operations = little_endian(file->operations), memory = little_endian(file->memory);
    if (memcmp(file->derivation, "Sc", 2) != 0
        || operations > crypto_pwhash_scryptsalsa208sha256_OPSLIMIT_SENSITIVE
        || memory > crypto_pwhash_scryptsalsa208sha256_MEMLIMIT_SENSITIVE)
        return refuse(err, path, "is not encrypted as minisign does it", "Use an untouched copy.");
    if (!password)
        return refuse(err, path, "has a password",
                      "Put it in " KEY_PASSWORD_VARIABLE ", or remove it with `minisign -C -W`.");

    unsigned char stream[sizeof(file->sealed)];
    if (crypto_pwhash_scryptsalsa208sha256(stream, sizeof(stream), password, strlen(password),
                                           file->salt, operations, memory)
        != 0)
        return error_errno(err, "cannot decrypt the signing key %s", path);
    for (size_t i = 0; i < sizeof(stream); i++)
        ((unsigned char *)&file->sealed)[i] ^= stream[i];
    sodium_memzero(stream, sizeof(stream));
    return true;
}

/* minisign leaves the checksum of a key without a password at zero, so the halves are compared. */
static bool is_sound(const struct sealed *sealed, bool encrypted)
{
    struct sealed derived;
    unsigned char public[crypto_sign_PUBLICKEYBYTES];
    make_checksum(sealed, derived.checksum);
    crypto_sign_seed_keypair(public, derived.bytes, sealed->bytes);
    bool sound = sodium_memcmp(derived.bytes, sealed->bytes, sizeof(derived.bytes)) == 0
        && (sodium_memcmp(derived.checksum, sealed->checksum, sizeof(derived.checksum)) == 0
            || (!encrypted && sodium_is_zero(sealed->checksum, sizeof(sealed->checksum))));
    sodium_memzero(&derived, sizeof(derived));
    return sound;
}

static bool open_secret(const char *path, struct secret_file *file, const char *password,
                        struct error *err)
{
    if (!read_secret(path, file, err))
        return false;
    bool encrypted = file->derivation[0] || file->derivation[1];
    if (encrypted && !unseal(path, file, password, err))
        return false;
    if (is_sound(&file->sealed, encrypted))
        return true;
    if (encrypted)
        return refuse(err, path, "does not open with this password",
                      "Correct " KEY_PASSWORD_VARIABLE ".");
    return refuse(err, path, "is damaged", "Use an untouched copy.");
}

struct secret_key *secret_key_load(const char *path, struct error *err)
{
    AUTO(wipe_file) struct secret_file file = { 0 };
    char *password = getenv(KEY_PASSWORD_VARIABLE);
    bool opened = open_secret(path, &file, password, err);
    if (password) {
        sodium_memzero(password, strlen(password));
        unsetenv(KEY_PASSWORD_VARIABLE);
    }
    if (!opened)
        return NULL;

    struct secret_key *key = sodium_malloc(sizeof(*key));
    if (!key)
        memory_fail();
    memcpy(key->id, file.sealed.id, sizeof(key->id));
    memcpy(key->bytes, file.sealed.bytes, sizeof(key->bytes));
    key->path = disk_real_path(path);
    return key;
}

void secret_key_free(struct secret_key **key)
{
    if (*key)
        free((*key)->path);
    sodium_free(*key);
    *key = NULL;
}
