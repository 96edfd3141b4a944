/*
 * Who the server is. Inside, it has the user's own ids. To the host it is that user too, unless
 * root started it: then it is nobody, and reaches root's grants through idmapped mounts.
 */
#pragma once

#include "common/error.h"

#include <sys/types.h>

#define IDENTITY_NOBODY 65534

struct owner {
    uid_t uid;
    gid_t gid;
};

struct identity {
    struct owner inside;
    struct owner outside;
    bool by_root;
};

bool identity_choose(struct identity *identity, struct error *err);

/* Writes the maps of a child that has a new user namespace. */
bool identity_map(const struct identity *identity, pid_t child, struct error *err);

/* The child's side, once its maps are written. */
bool identity_assume(const struct identity *identity, struct error *err);

/* A user namespace that, as a mount's idmap, shows `owner`'s files as the server's; or -1. */
int identity_idmap(struct owner owner);

/* Like fork(), into new namespaces. */
pid_t identity_fork(unsigned long namespaces);
