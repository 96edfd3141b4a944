/* The one module that reaches into the server. All that it reads there is hostile. */
#pragma once

#include "common/buffer.h"

#include <sys/types.h>

bool tracee_read(pid_t thread, uint64_t address, void *data, size_t size);

/* Appends a C string, or its first `limit` bytes. False unless it was read to its end. */
bool tracee_string(pid_t thread, uint64_t address, size_t limit, struct buffer *out);

/* Appends the strings of an argv, each with its NUL, up to `limit`. False if it was cut. */
bool tracee_strings(pid_t thread, uint64_t address, size_t limit, struct buffer *out);

/*
 * Appends the path behind a descriptor, or AT_FDCWD, as the server sees it, or nothing for one that
 * is closed or is no file. False if it has a path that is past `limit` or cannot be found.
 */
bool tracee_path(pid_t thread, int fd, size_t limit, struct buffer *out);

/* A copy of one of its descriptors, or -1. */
int tracee_descriptor(pid_t thread, int fd);

/* An O_PATH descriptor of its root, or -1. */
int tracee_root(pid_t thread);

/* A descriptor of its PID namespace, or -1. */
int tracee_pid_namespace(pid_t thread);
