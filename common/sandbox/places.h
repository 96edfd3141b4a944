/* Folders that no server is shown unless the user names them. Paths are absolute and real. */
#pragma once

#include "common/base.h"

/* The sandbox's own folders. No grant may lie there. */
#define PLACE_OWN "/sandbox"
#define SANDBOX_HOME PLACE_OWN "/home"

/* A home or what holds one, a shared prefix such as ~/.local, or a top-level folder. */
bool place_is_too_broad(const char *home, const char *path);

/* Why a folder is no place to work in, such as "is or holds your home"; or NULL. */
const char *place_objection(const char *home, const char *folder);
