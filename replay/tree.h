/* Folders that a stranger may have filled: listing, making and removing, never through a link. */
#pragma once

#include "common/error.h"
#include "common/list.h"

/* The names in a folder, in the order of their bytes. False, with errno, if it cannot be read. */
bool tree_names(const char *folder, struct list *names);

/* Opens the folder that would hold `relative`, below `top`, and makes it if need be; or -1. */
int tree_open_parent(const char *top, const char *relative);

/* Writes a new file there. False, with errno, if it cannot; EEXIST if something has the name. */
bool tree_write(const char *top, const char *relative, struct span content, mode_t mode);

/* Removes as much as it can. */
void tree_remove(const char *path);
