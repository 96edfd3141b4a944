/*
 * Questions about files. Their callers read "no" as "there is nothing here to hide, score or keep",
 * so a host that fails to answer must not seem to say that. The process then ends with the cause,
 * as it does when memory runs out. Any other "no" leaves its cause in errno.
 */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#include <dirent.h>
#include <sys/stat.h>

/* For after any other call on `path` has failed. Returns only if errno is about the file. */
void disk_check_answer(const char *path);

/* The same, for an error that is otherwise ignored. Zero that, and make this its cleanup. */
void disk_check_error(const struct error *err);

bool disk_stat(const char *path, struct stat *status);
bool disk_lstat(const char *path, struct stat *status);
bool disk_allows(const char *path, int mode); /* R_OK, W_OK or X_OK. */
bool disk_has(const char *path);

/* Both are the caller's to free, or NULL. */
char *disk_real_path(const char *path);
char *disk_current_folder(void);

/* Appends a plain file that need not be there. */
bool disk_read_if_any(const char *path, size_t limit, struct buffer *into);

DIR *disk_open_folder(const char *path);

/* The next entry but `.` and `..`, or NULL, with errno 0 at the end. `path` is for a message. */
const struct dirent *disk_next_entry(DIR *folder, const char *path);

/* Depth first, in the order of the names' bytes. It follows no link but the root. */
struct disk_walk {
    /* Returns whether a folder is to be entered. The root's name is empty. */
    bool (*visit)(void *context, const char *path, const char *name, bool is_folder);
    /* Hears of a folder that is there but cannot be read, with errno. May be NULL. */
    void (*blocked)(void *context, const char *folder);
    void *context;
};

void disk_walk(const struct disk_walk *walk, const char *root);
