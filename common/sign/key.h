/* Ed25519 keys in minisign's formats. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#include <sodium.h>

#define KEY_ID_SIZE 8
#define KEY_PASSWORD_VARIABLE "BELLGLASS_SIGN_PASSWORD"

struct public_key {
    unsigned char id[KEY_ID_SIZE];
    unsigned char bytes[crypto_sign_PUBLICKEYBYTES];
};

/* It lives in memory that is locked, left out of core dumps, and wiped when it is freed. */
struct secret_key {
    unsigned char id[KEY_ID_SIZE];
    unsigned char bytes[crypto_sign_SECRETKEYBYTES];
    char *path; /* Of its file, without links. NULL where it came from no file, as from a pipe. */
};

struct key_name {
    char text[2 * KEY_ID_SIZE + 1];
};

/* An id as minisign prints it. */
struct key_name key_name(const unsigned char id[KEY_ID_SIZE]);

/* Where `keygen` puts a secret key by default. The caller frees it. */
char *key_default_path(void);

/* Writes a new pair, without a password. It writes neither file if either exists. */
bool key_generate(const char *secret_path, const char *public_path, struct public_key *public,
                  struct error *err);

/* `name` is a file, or the key's own line of base64. */
bool public_key_load(struct public_key *key, const char *name, struct error *err);
void public_key_append(struct buffer *out, const struct public_key *key);

/* The password, if it needs one, is taken out of the environment, so that no child inherits it. */
struct secret_key *secret_key_load(const char *path, struct error *err);
void secret_key_free(struct secret_key **key);
