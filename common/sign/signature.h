/*
 * Detached signatures in minisign's format. They cover a hash of the file, which is taken as the
 * file is written or read, so what is signed or checked is never a second reading of it.
 */
#pragma once

#include "common/sign/key.h"

#define SIGNATURE_SUFFIX ".minisig"

/* BLAKE2b-512. Its alignment is more than malloc gives. */
struct running_hash {
    crypto_generichash_state state;
};

void running_hash_start(struct running_hash *hash);
void running_hash_add(struct running_hash *hash, struct span bytes);

/* A zeroed one signs nothing, and every function accepts it. */
struct signer {
    struct running_hash hash;
    const struct secret_key *key;
    char *path; /* Of the signature, until that is written. */
    int fd;
};

/* `key` may be NULL. Returns the hash to feed with the file's bytes, or NULL without a key. */
struct running_hash *signer_start(struct signer *signer, const struct secret_key *key);

/* Creates the signature's file, empty. Nothing is opened by name after this. */
bool signer_reserve(struct signer *signer, const char *signed_path, struct error *err);

bool signer_finish(struct signer *signer, struct error *err);

/* Removes a signature that was reserved and never written. */
void signer_free(struct signer *signer);

/* Checks the signature beside `signed_path`, ends the hash, and appends the trusted comment. */
bool signature_check(const char *signed_path, const struct public_key *key,
                     struct running_hash *hash, struct buffer *comment, struct error *err);
