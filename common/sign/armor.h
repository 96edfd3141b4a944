/* The lines that minisign's keys and signatures are made of: comments, and bytes in base64. */
#pragma once

#include "common/buffer.h"

#define ARMOR_UNTRUSTED "untrusted comment: "
#define ARMOR_TRUSTED "trusted comment: "

/* No key or signature of minisign's is larger. */
#define ARMOR_FILE_MAX (16 * KIB)

/* Reads a file as an editor or a mail may have saved it. Leaves no copy but `text`, and errno. */
bool armor_read(int fd, struct buffer *text);

/* These two take one line off `rest`, after any blank ones. It may end in CRLF. */
bool armor_take_comment(struct span *rest, const char *prefix, struct span *comment);
bool armor_take_bytes(struct span *rest, void *bytes, size_t size);

void armor_append_bytes(struct buffer *out, const void *bytes, size_t size);

/* Creates a file where nothing is, not even a link. Returns -1 with the cause in errno. */
int armor_create(const char *path, mode_t mode);
